// Reads the daily sums of usage from the ConfigMaps that hold them.
#pragma once

#include <span>
#include <vector>

#include "server/report/stored_state.hpp"

namespace scoria::host {

/// The key is a date in UTC, such as 2026-03-01.
using DailyUsage = std::map<std::string, Usage>;

inline constexpr Millis one_day = 86'400'000;

std::string date_of(Millis time);
bool is_date(std::string_view key);

inline double in_hours(Millis amount) {
  return static_cast<double>(amount) / 3'600'000;
}

void add_usage(Usage& sum, const Usage& more);

/// Takes one scheduler's state and months, in any order. What cannot be read is left out, and gets a sentence
/// in `problems`.
DailyUsage read_daily_usage(std::span<const Value> config_maps, std::vector<std::string>& problems);

/// Adds the days in the state's own section, which may be absent. It adds none if it says No.
Status read_open_days(Value state_config_map, DailyUsage& days);

}  // namespace scoria::host
