// Turns the running sums of a UsageHistory into the series that the view draws.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "server/report/usage_history.hpp"

namespace scoria::host {

/// Its names point into the history.
struct UsageChart {
  struct Series {
    std::string_view name;
    std::vector<int64_t> amounts;  ///< They are accelerator-milliseconds, between each time and the next.
  };

  std::vector<Millis> times;
  std::vector<Series> queues;  ///< They are the few that used most, and the first used most of all.
  std::optional<Series> other_queues;
  std::vector<Series> idle;  ///< Each IdleCause has one.
};

UsageChart chart_of(const UsageHistory& history);

}  // namespace scoria::host
