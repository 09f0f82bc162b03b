// Writes users' text as a field of CSV.
#pragma once

#include "base/json/writer.hpp"
#include "base/text.hpp"
#include "scoria/text.hpp"

namespace scoria::host {

/// An apostrophe keeps a spreadsheet from running a name as a formula.
inline std::string csv_field(std::string_view words) {
  std::string field = concat(trim(words).find_first_of("=+-@") == 0 ? "'" : "", printable(words));
  if (field.find_first_of(",;\"") == std::string::npos) return field;
  return concat('"', respelled(field, "\"", {"\"\""}), '"');
}

}  // namespace scoria::host
