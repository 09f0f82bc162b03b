// Tells for how long accelerators were idle, and why.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace scoria::host {

struct IdleCauseNames {
  std::string_view key;
  std::string_view label;
};

constexpr auto idle_figures =
    std::to_array<IdleCauseNames>({{"idleNoDemandHours", "no demand"},
                                   {"idleFragmentedHours", "fragmented"},
                                   {"idleReservedHours", "reserved"},
                                   {"idleQuotaHours", "refused by quota"},
                                   {"idleUnavailableHours", "unhealthy or cordoned"}});

/// Each of `idle_figures` has its accelerator-hours here, unless they are unknown.
using IdleTime = std::optional<std::array<double, idle_figures.size()>>;

}  // namespace scoria::host
