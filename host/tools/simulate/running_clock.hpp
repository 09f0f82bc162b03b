// Lets time pass in a simulation.
#pragma once

#include <chrono>
#include <set>

#include "server/report/usage_history.hpp"
#include "tools/simulate/simulation.hpp"

namespace scoria::host {

/// Schedules while the clock runs for so long. The engine's time-outs fire, and pods end at their limits, as
/// the kubelet and the Job controller would see to. `manifests` are those that the simulation has loaded.
/// Returns the usage over that time. Throws InputError.
UsageHistory run_clock(Simulation& simulation, std::span<const Manifest> manifests, Millis duration);

/// A forecast stops at the first of these.
struct ForecastLimits {
  Millis horizon = Millis{30} * 24 * 3'600'000;
  int64_t turns = 200'000;
  std::chrono::seconds real_time{10};
};

/// The keys are the UIDs of pods.
struct Forecast {
  NameMap<Millis> starts;
  std::set<std::string> expired;  ///< Their Job's time runs out while they wait.
  /// A limit stopped it at this time. Otherwise the other pods wait although nothing is left to end.
  std::optional<Millis> cut_short_at;
};

/// Lets the clock run until these waiting pods have been bound. Pods also end at their estimates.
Forecast forecast_starts(Simulation& simulation, std::span<const Manifest> manifests,
                         std::set<std::string> uids, const ForecastLimits& limits = {});

}  // namespace scoria::host
