// The settings that the engine reads from the configuration.
#pragma once

#include <string>
#include <vector>

#include "core/model/change.hpp"
#include "core/model/maintenance_window.hpp"

namespace scoria::host {

struct Actions {
  bool enqueue = true;   ///< Without it, every job is admitted.
  bool allocate = true;  ///< Places pods that request something.
  bool backfill = true;  ///< Places pods that request nothing.
  bool preempt = true;
  bool reclaim = true;

  bool evicts() const { return preempt || reclaim; }
};

/// The windows of all the nodes that have one label.
struct LabelMaintenance {
  std::pair<std::string, std::string> label;
  std::vector<MaintenanceWindow> windows;
};

/// The [scheduler] table.
struct Settings {
  std::vector<std::string> names = {"scoria", "volcano", "hami-scheduler"};
  Actions actions;
  std::string default_queue = "default";
  bool autoscaling = false;
  /// The nodes that this instance may use: those with any one of these labels. Empty for all.
  std::vector<std::pair<std::string, std::string>> node_selector;
  /// Beside another scheduler: it writes to no Queue, and to no PodGroup without a pod of its own.
  bool trial = false;

  /// How long a pod waits for its owner to be seen, since the owner may make it part of a gang.
  Millis owner_wait = 2'000;
  /// How long room stays held for a preemptor after its victims' grace periods have ended.
  Millis hold_timeout = 60'000;
  /// A victim's grace period is cut to this, and a pod that has longer left is waited for as a last resort.
  Millis longest_grace_wait = 3'600'000;
  /// How long an admitted job that cannot start keeps its reservation.
  Millis admission_timeout = 600'000;
  /// How long the first job in line waits for a reservation whose start time is unknown. 0 means that no job
  /// gets any.
  Millis starvation_timeout = 300'000;
  /// How long a gang that was only partly bound has to become whole, before it is rolled back.
  Millis gang_timeout = 120'000;
  /// How long the replacement of a running gang's member may wait, before the gang is rolled back.
  Millis replacement_timeout = 600'000;
  /// How long before its maintenance a node stops taking pods that have no time limit.
  Millis maintenance_lead = 86'400'000;
  std::vector<LabelMaintenance> maintenance;
  /// How many of the evictions that plugins propose are carried out in a minute.
  int64_t proposals_per_minute = 10;
  /// How long the steps before a Binding may take, such as provisioning a volume.
  Millis prebind_timeout = 600'000;

  /// How many steps the search for victims may take for one pod, and for each 16 more of a gang.
  int64_t eviction_budget = 20'000;
  /// How many steps the search may take for a gang that the greedy pass could not place.
  int64_t search_budget = 20'000;
  /// The bound on the node search's cache.
  int64_t cache_bytes = int64_t{256} << 20;

  /// How long a pod with this grace period of its own takes to leave once it is evicted.
  Millis grace_for_victim(Millis own) const {
    return longest_grace_wait > 0 ? std::min(own, longest_grace_wait) : own;
  }

  /// The reference engine, for tests: no caches and no parking, and the same decisions.
  bool slow = false;
};

}  // namespace scoria::host
