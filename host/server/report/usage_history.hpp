// Keeps a bounded number of readings of the engine's usage, for the view's chart. The readings are running
// sums, so the mean between any two is exact, and dropping one loses only detail.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/model/usage.hpp"

namespace scoria::host {

/// A copy is cheap, and may go to another thread.
class UsageHistory {
 public:
  static constexpr size_t most_readings = 240;
  static constexpr Millis longest_span = Millis{7} * 86'400'000;

  /// The sums are in accelerator-milliseconds.
  struct Reading {
    Millis time = 0;
    std::map<std::string, int64_t> used_by_queue;
    decltype(Usage::idle) idle{};
    Millis gaps = 0;
  };

  /// Readings are at least so far apart at first, and further as they become too many.
  explicit UsageHistory(Millis interval = 1000) : interval_(interval) {}

  bool is_due(Millis now) const {
    return now > 0 && (readings_.empty() || now >= readings_.back()->time + interval_);
  }
  /// Adds a reading, even if none is due. It does nothing if the clock has not moved.
  void note(Millis now, const Usage& usage);

  const std::vector<std::shared_ptr<const Reading>>& readings() const { return readings_; }

 private:
  void make_room();

  Millis interval_;
  std::vector<std::shared_ptr<const Reading>> readings_;
};

}  // namespace scoria::host
