// Follows the nodes' maintenance windows, and empties each node in time for its own.
#pragma once

#include "core/engine/gang/placement_run.hpp"

namespace scoria::host {

/// Whether a pod that starts at this time may run on the node, as far as its next window goes.
bool ends_before_maintenance(const Settings& settings, const Pod& pod, const Node& node, Millis start);

class Maintenance {
 public:
  explicit Maintenance(const Framework& framework) : framework_(framework) {}

  /// Call it when the node has changed or gone, and at its deadlines.
  void update(const std::string& node_name, bool is_due);
  /// Evicts the pods whose time has come.
  void drain(Decision& decision);

 private:
  std::optional<MaintenanceWindow> next_window(const Node& node);
  Millis drain(const Node& node, Decision& decision);

  Framework framework_;
  EngineContext& context_ = framework_.context;
  std::set<std::string> due_;
  NameMap<std::string> unreadable_;  ///< By node, the annotation that it has been warned of.
};

}  // namespace scoria::host
