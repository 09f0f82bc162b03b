// Where the accelerators' time has gone. Used and idle time add up to that of all the accelerators.
#pragma once

#include <array>
#include <map>
#include <string>

#include "base/time.hpp"

namespace scoria::host {

enum class IdleCause : uint8_t {
  NoDemand,
  Fragmented,  ///< Jobs wait that the free accelerators cannot serve.
  Reserved,
  Quota,
  Unusable,  ///< They are unhealthy, or their node is cordoned, not ready or under maintenance.
  Unknown,   ///< No scheduler was counting.
};
/// The names are in the order of IdleCause.
constexpr auto idle_cause_names =
    std::to_array<std::string_view>({"no-demand", "fragmented", "reserved", "quota", "unusable", "unknown"});

struct UsageKey {
  std::string queue;  ///< It is empty for the pods of other schedulers.
  std::string namespace_name;
  std::string model;

  auto operator<=>(const UsageKey&) const = default;
};

/// All amounts are in accelerator-milliseconds.
struct Usage {
  struct Account {
    int64_t used = 0;
    int64_t lost = 0;  ///< The part of `used` whose pods were evicted.
  };

  std::map<UsageKey, Account> accounts;
  std::array<int64_t, idle_cause_names.size()> idle{};
  Millis gaps = 0;  ///< For how long no scheduler was counting. This alone is a plain time.
};

/// A job whose pods have all ended, in the terms of a trace.
struct EndedJob {
  std::string name;
  std::string queue;
  Millis submitted = 0;
  Millis started = 0;
  Millis ended = 0;
  int32_t pods = 0;          ///< The most that ran at once. The amounts below are those of the largest.
  int64_t accelerators = 0;  ///< The unit is a thousandth of a card.
  int64_t cpu = 0;
  int64_t memory = 0;
  int32_t priority = 0;
  std::string model;
  Millis time_limit = 0;
  bool movable = false;
};

/// What must outlive the process, as JSON by the name of its section. Names are valid keys of a ConfigMap.
using SavedState = std::map<std::string, std::string>;

}  // namespace scoria::host
