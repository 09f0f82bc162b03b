// Moves the days that are over into the ConfigMap of their month, where they replace last year's.
#pragma once

#include <deque>

#include "server/state/daily_sums.hpp"
#include "server/state/stored_config_map.hpp"

namespace scoria::host {

class MonthWriter {
 public:
  MonthWriter(const StoreContext& context, DailyUsage& days) : context_(context), days_(days) {}

  /// Call it when the state has been saved with this time. A day is written whole, and only after the state
  /// has it whole, so a crash at any point counts nothing twice.
  void write_days_before(Millis time);

  bool busy() const { return !months_.empty(); }

 private:
  void read_month();
  void write_month();
  void end_month(const Status& status);
  bool is_due(std::string_view date) const;

  const StoreContext& context_;
  DailyUsage& days_;
  Millis time_ = 0;
  std::deque<std::string> months_;  ///< They look like 2026-03, and the first is under way.
  std::unique_ptr<StoredConfigMap> config_map_;
  Moment next_try_;
};

}  // namespace scoria::host
