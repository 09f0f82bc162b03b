// Prints daily sums of usage in accelerator-hours, for people, programs and spreadsheets.
#pragma once

#include "server/report/daily_usage.hpp"

namespace scoria::host {

struct UsageReport {
  DailyUsage days;
  std::optional<Millis> saved;  ///< Nothing later has been counted.
};

std::string usage_table(const UsageReport& report);
std::string usage_json(const UsageReport& report);
/// Has a row for each day and account, and for each day and cause of idleness.
std::string usage_csv(const UsageReport& report);

}  // namespace scoria::host
