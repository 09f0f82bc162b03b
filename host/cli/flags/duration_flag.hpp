// Reads an option whose value is a duration.
#pragma once

#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "base/time.hpp"
#include "scoria/duration.hpp"

namespace scoria::host {

/// Throws an InputError that begins with `flag`.
inline Millis duration_of_flag(std::string_view flag, std::string_view spelling) {
  if (const std::optional<Millis> duration = parse_duration(spelling)) return *duration;
  throw InputError(concat(flag,
                          " takes a duration of at most a year in h, m and s, such as 90s or 1h30m, not \"",
                          printable(spelling), "\""));
}

}  // namespace scoria::host
