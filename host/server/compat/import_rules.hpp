// Gives access to conf/import.yaml, which says how the old schedulers' settings translate.
#pragma once

#include "scoria/value.hpp"

namespace scoria::host::migrate {

Value import_rules();

inline bool lists(Value list, std::string_view word) {
  return std::ranges::find(list, word, &Value::text) != list.end();
}

}  // namespace scoria::host::migrate
