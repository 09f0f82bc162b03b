// Turns the engine's running totals into a sum for each day.
#pragma once

#include "server/report/daily_usage.hpp"

namespace scoria::host {

/// A month's ConfigMap has up to 32 days, and holds 1 MiB.
inline constexpr size_t most_day_bytes = 30'000;
inline constexpr Millis days_kept_for = 366 * one_day;

class DailySums {
 public:
  /// What these totals hold is in the days already, or belongs in none.
  void start_from(Usage totals, Millis time);

  /// Adds what has been counted since the last call. If that spans midnight, the days share it by their time.
  void add_until(const Usage& totals, Millis time);

  Millis time() const { return time_; }

  /// A day stays here until its month's ConfigMap has it.
  DailyUsage days;

 private:
  Usage totals_;
  Millis time_ = 0;
};

}  // namespace scoria::host
