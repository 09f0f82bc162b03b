#pragma once

#include "scoria/value.hpp"

namespace scoria::host::migrate {

/// The built-in copy of conf/import.yaml.
Value import_rules();

inline bool lists(Value list, std::string_view word) {
  return std::ranges::find(list, word, &Value::text) != list.end();
}

}  // namespace scoria::host::migrate
