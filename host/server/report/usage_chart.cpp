#include "server/report/usage_chart.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace scoria::host {
namespace {

/// More colours than this cannot be told apart.
constexpr size_t most_charted_queues = 6;

int64_t sum_of_series(const UsageChart::Series& series) {
  return std::reduce(series.amounts.begin(), series.amounts.end());
}

}  // namespace

UsageChart chart_of(const UsageHistory& history) {
  UsageChart chart;
  const auto& readings = history.readings();
  if (readings.size() < 2) return chart;
  const size_t steps = readings.size() - 1;
  for (const auto& reading : readings) chart.times.push_back(reading->time);
  for (const std::string_view cause : idle_cause_names)
    chart.idle.push_back({cause, std::vector<int64_t>(steps)});

  std::map<std::string_view, std::vector<int64_t>> by_queue;
  for (size_t step = 0; step < steps; ++step) {
    const UsageHistory::Reading& before = *readings[step];
    const UsageHistory::Reading& after = *readings[step + 1];
    for (size_t cause = 0; cause < chart.idle.size(); ++cause)
      chart.idle[cause].amounts[step] = after.idle[cause] - before.idle[cause];
    for (const auto& [queue, sum] : after.used_by_queue) {
      const auto earlier = before.used_by_queue.find(queue);
      // A queue's sum falls when one of its accounts is closed.
      const int64_t used = sum - (earlier != before.used_by_queue.end() ? earlier->second : 0);
      if (used > 0) by_queue.try_emplace(queue, steps).first->second[step] = used;
    }
  }

  for (auto& [queue, amounts] : by_queue) chart.queues.push_back({queue, std::move(amounts)});
  std::ranges::stable_sort(chart.queues, std::greater(), sum_of_series);
  for (; chart.queues.size() > most_charted_queues; chart.queues.pop_back()) {
    if (!chart.other_queues) chart.other_queues = {"", std::vector<int64_t>(steps)};
    std::vector<int64_t>& rest = chart.other_queues->amounts;
    std::ranges::transform(rest, chart.queues.back().amounts, rest.begin(), std::plus());
  }
  return chart;
}

}  // namespace scoria::host
