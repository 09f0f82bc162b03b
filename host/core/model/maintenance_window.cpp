#include "core/model/maintenance_window.hpp"

#include "scoria/text.hpp"

namespace scoria::host {
namespace {

constexpr Millis one_day = 86'400'000;

std::optional<Millis> parse_time_of_day(std::string_view spelling) {
  return parse_time(concat("1970-01-01T", spelling, ":00Z"));
}

std::optional<MaintenanceWindow> parse_window(std::string_view spelling) {
  const std::vector<std::string_view> ends = split(spelling, '/');
  if (ends.size() != 2) return std::nullopt;
  const bool daily = parse_time_of_day(trim(ends[0])).has_value();
  const auto parse = daily ? parse_time_of_day : parse_time;
  const std::optional<Millis> start = parse(trim(ends[0]));
  std::optional<Millis> end = parse(trim(ends[1]));
  if (!start || !end) return std::nullopt;
  if (daily && *end < *start) *end += one_day;
  return *end > *start ? std::optional(MaintenanceWindow{*start, *end, daily}) : std::nullopt;
}

}  // namespace

std::optional<MaintenanceWindow> MaintenanceWindow::from(Millis now) const {
  if (!daily) return end > now ? std::optional(*this) : std::nullopt;
  const Millis shift = (now - end + 2 * one_day) / one_day * one_day - one_day;
  return MaintenanceWindow{start + shift, end + shift, true};
}

std::optional<std::vector<MaintenanceWindow>> parse_maintenance_windows(std::string_view list) {
  std::vector<MaintenanceWindow> windows;
  for (const std::string_view spelling : split(list, ',')) {
    const std::optional<MaintenanceWindow> window = parse_window(spelling);
    if (!window) return std::nullopt;
    windows.push_back(*window);
  }
  return windows;
}

}  // namespace scoria::host
