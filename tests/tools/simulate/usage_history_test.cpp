#include "server/report/usage_history.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "server/report/usage_chart.hpp"

namespace scoria::host {
namespace {

/// One queue has held three accelerators since time 0.
Usage steady_usage(Millis now, Millis gaps = 0) {
  return {.accounts = {{{"q", "n", "m"}, {.used = 3 * now}}}, .gaps = gaps};
}

TEST(UsageHistory, StaysBoundedAndExactOverAMonth) {
  constexpr Millis month = Millis{30} * 86'400'000;
  UsageHistory history;
  for (Millis now = 1; now < month; now += 7000) {
    if (history.is_due(now)) history.note(now, steady_usage(now));
    ASSERT_LE(history.readings().size(), UsageHistory::most_readings);
  }
  const UsageChart chart = chart_of(history);
  const Millis span = chart.times.back() - chart.times.front();
  EXPECT_NEAR(static_cast<double>(span) / UsageHistory::longest_span, 1, 0.05);
  const std::vector<int64_t>& amounts = chart.queues.at(0).amounts;
  EXPECT_EQ(std::reduce(amounts.begin(), amounts.end()), 3 * span);
}

TEST(UsageHistory, StartsAfreshWhenSavedSumsAreTakenOver) {
  UsageHistory history;
  history.note(1000, {});
  history.note(2000, steady_usage(2000, 50));
  history.note(3000, steady_usage(3000, 50));
  EXPECT_EQ(chart_of(history).queues.at(0).amounts, std::vector<int64_t>{3000});
}

}  // namespace
}  // namespace scoria::host
