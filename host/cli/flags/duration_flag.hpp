// Reads an option whose value is a duration.
#pragma once

#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "base/time.hpp"
#include "scoria/duration.hpp"
#include "server/report/daily_usage.hpp"

namespace scoria::host {

/// Takes whole days in front of what parse_duration() takes, as in 7d or 1d12h. Throws an InputError that
/// begins with `flag`.
inline Millis long_duration_of_flag(std::string_view flag, std::string_view spelling) {
  const size_t mark = spelling.find('d');
  const bool has_days = mark != std::string_view::npos;
  const std::optional<uint16_t> days = has_days ? parse_integer<uint16_t>(spelling.substr(0, mark)) : 0;
  const std::string_view rest = has_days ? spelling.substr(mark + 1) : spelling;
  const std::optional<Millis> more = has_days && rest.empty() ? 0 : parse_duration(rest);
  if (days && more) return *days * one_day + *more;
  throw InputError(concat(flag, " takes a duration in d, h, m and s, such as 30d or 1h30m, not \"",
                          printable(spelling), "\""));
}

/// The same, for a stretch that the engine's clock is to run.
inline Millis duration_of_flag(std::string_view flag, std::string_view spelling) {
  const Millis duration = long_duration_of_flag(flag, spelling);
  if (duration > 365 * one_day) throw InputError(concat(flag, " takes a duration of at most a year"));
  return duration;
}

}  // namespace scoria::host
