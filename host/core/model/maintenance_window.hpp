// The times for which a node is to be empty.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/time.hpp"

namespace scoria::host {

struct MaintenanceWindow {
  /// Returns the occurrence that is on at this time, or else the next, if there is one.
  std::optional<MaintenanceWindow> from(Millis now) const;
  bool operator==(const MaintenanceWindow&) const = default;

  Millis start = 0;
  Millis end = 0;
  bool daily = false;  ///< It comes again every 24 hours.
};

/// Reads windows with commas between. Each is START/END in RFC 3339, or HH:MM/HH:MM in UTC for every day.
std::optional<std::vector<MaintenanceWindow>> parse_maintenance_windows(std::string_view list);

/// It follows the text of a window that cannot be read.
constexpr std::string_view not_a_window =
    " is not START/END in RFC 3339 with the end after the start, nor HH:MM/HH:MM in UTC";

}  // namespace scoria::host
