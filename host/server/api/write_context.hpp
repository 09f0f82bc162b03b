// What all parts of the live scheduler work with. They run on the client's thread, and are destroyed
// together while the client goes on. So they leave callbacks only with the request queue or with a Timer.
#pragma once

#include "server/api/request_queue.hpp"
#include "server/engine_driver.hpp"
#include "server/http/metrics.hpp"

namespace scoria::host {

struct WriteContext {
  Env& env;
  RequestQueue& requests;
  EngineDriver& driver;
  const Cluster& cluster;
  const Settings& settings;
  Metrics& metrics;

  const Pod* find_pod(std::string_view uid) const { return find_in(cluster.pods, uid); }

  /// Whether the engine still waits for this bind.
  bool awaits(const Bind& bind) const {
    const Pod* pod = find_pod(bind.pod.uid);
    return pod != nullptr && pod->state() == PodState::Binding && pod->allocation.node->name == bind.node;
  }

  bool serves(std::string_view scheduler_name) const {
    return std::ranges::find(settings.names, scheduler_name) != settings.names.end();
  }
};

}  // namespace scoria::host
