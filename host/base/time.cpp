#include "base/time.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <chrono>

#include "scoria/text.hpp"

namespace scoria::host {
namespace {

bool is_digit(char next) {
  return next >= '0' && next <= '9';
}

/// Whether the text begins like the pattern, in which 0 stands for any digit.
bool begins_like(std::string_view spelling, std::string_view pattern) {
  return std::ranges::equal(pattern, spelling.substr(0, pattern.size()), [](char wanted, char got) {
    return wanted == '0' ? is_digit(got) : wanted == got;
  });
}

int digits_at(std::string_view spelling, size_t start, size_t count) {
  return parse_integer<int>(spelling.substr(start, count)).value_or(0);
}

std::optional<std::chrono::minutes> parse_offset(std::string_view zone) {
  if (zone == "Z") return std::chrono::minutes(0);
  if (zone.size() != 6 || !(begins_like(zone, "+00:00") || begins_like(zone, "-00:00"))) return std::nullopt;
  const int hours = digits_at(zone, 1, 2);
  const int minutes = digits_at(zone, 4, 2);
  if (hours > 23 || minutes > 59) return std::nullopt;
  return std::chrono::minutes((hours * 60 + minutes) * (zone.front() == '-' ? -1 : 1));
}

/// Takes a fraction of a second off the front.
Millis take_fraction(std::string_view& rest) {
  Millis fraction = 0;
  if (!begins_like(rest, ".0")) return fraction;
  rest.remove_prefix(1);
  for (Millis worth = 100; !rest.empty() && is_digit(rest.front()); rest.remove_prefix(1), worth /= 10) {
    fraction += worth * (rest.front() - '0');
  }
  return fraction;
}

}  // namespace

std::optional<Millis> parse_time(std::string_view spelling) {
  namespace chrono = std::chrono;
  constexpr std::string_view pattern = "0000-00-00T00:00:00";
  if (!begins_like(spelling, pattern)) return std::nullopt;
  const auto date =
      chrono::year(digits_at(spelling, 0, 4)) / digits_at(spelling, 5, 2) / digits_at(spelling, 8, 2);
  const chrono::hours hours(digits_at(spelling, 11, 2));
  const chrono::minutes minutes(digits_at(spelling, 14, 2));
  const chrono::seconds seconds(digits_at(spelling, 17, 2));
  if (!date.ok() || hours.count() > 23 || minutes.count() > 59 || seconds.count() > 59) return std::nullopt;

  std::string_view rest = spelling.substr(pattern.size());
  const chrono::milliseconds fraction(take_fraction(rest));
  const auto offset = parse_offset(rest);
  if (!offset) return std::nullopt;
  return (chrono::sys_days(date) + hours + minutes + seconds + fraction - *offset).time_since_epoch().count();
}

std::string format_time(Millis time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(std::chrono::milliseconds(time));
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(seconds.count()));
}

}  // namespace scoria::host
