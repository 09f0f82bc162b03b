// `scoria run`: the engine, joined to an API server.
#pragma once

#include <atomic>

#include "engine/hooks.hpp"
#include "kube/client.hpp"
#include "live/endpoints.hpp"
#include "live/metrics.hpp"

namespace scoria::host {

struct LiveSetup {
  kube::Client& client;
  Cluster& cluster;  ///< With its plugins loaded, and otherwise empty.
  Hooks& hooks;
  const Settings& settings;
  std::function<FaultCounts()> fault_counts;
  ListenAddress listen;
};

/// Schedules on this thread until `stop` is set and the client woken, then finishes the binds under way.
/// Throws std::runtime_error if it cannot start. The client must not be polled afterwards.
void run_scheduler(const LiveSetup& setup, const std::atomic<bool>& stop);

}  // namespace scoria::host
