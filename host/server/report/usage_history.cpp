#include "server/report/usage_history.hpp"

#include <algorithm>

namespace scoria::host {

void UsageHistory::note(Millis now, const Usage& usage) {
  // The sums jump when a leader takes over what another has saved, which also adds to the gaps.
  if (!readings_.empty() && readings_.back()->gaps != usage.gaps) readings_.clear();
  if (!readings_.empty() && now <= readings_.back()->time) return;
  Reading reading{.time = now, .idle = usage.idle, .gaps = usage.gaps};
  for (const auto& [key, account] : usage.accounts) reading.used_by_queue[key.queue] += account.used;
  while (readings_.size() >= most_readings) make_room();
  readings_.push_back(std::make_shared<const Reading>(std::move(reading)));
}

void UsageHistory::make_room() {
  constexpr Millis longest_interval = longest_span / most_readings;
  if (interval_ >= longest_interval) {
    readings_.erase(readings_.begin());
    return;
  }
  interval_ = std::min(2 * std::max<Millis>(interval_, 1), longest_interval);
  std::vector<std::shared_ptr<const Reading>> kept;
  for (auto& reading : readings_) {
    if (kept.empty() || reading->time >= kept.back()->time + interval_) kept.push_back(std::move(reading));
  }
  readings_ = std::move(kept);
}

}  // namespace scoria::host
