// What all parts of the engine share.
#pragma once

#include "core/engine/state/holds.hpp"
#include "core/engine/state/job_lifecycle.hpp"
#include "core/engine/state/movable_pods.hpp"
#include "core/engine/state/scheduling_status.hpp"
#include "core/engine/state/supplied_request.hpp"
#include "core/engine/state/timetable.hpp"
#include "core/engine/state/transaction.hpp"
#include "core/engine/state/victim_log.hpp"
#include "core/engine/usage/accounting.hpp"
#include "core/model/decision.hpp"

namespace scoria::host {

class EngineContext {
 public:
  EngineContext(Cluster& records, Hooks& plugin_hooks, const Settings& configured);

  Millis now() const { return cluster.now(); }

  void set_pending_reason(Pod& pod, SharedPendingReason pending_reason);
  void report(Pod& pod);
  void report(Job& job);
  void warn(std::string api_version, std::string kind, const Meta& meta, std::string reason,
            std::string message);
  void report(WarningEvent event) { status_changes_.warnings.push_back(std::move(event)); }
  StatusChanges take_status_changes();

  /// Keeps `terminating` and all that follows pods up to date, once a pod's state has really changed.
  void track(Pod& pod);

  /// Makes a bound pod terminating. The Committer then decides its eviction.
  static void evict(Pod& pod, Transaction& transaction);
  /// Whether the terminating pod is neither overdue, nor has longer left than a victim would be given.
  bool leaves_soon(const Pod& pod) const {
    const Millis left = pod.leaves_by - now();
    return left > -settings.hold_timeout && (pod.evicted || settings.grace_for_victim(left) == left);
  }
  /// Sets a deadline for when leaves_soon() next changes.
  void watch_departure(Pod& pod);

  /// Fails if no loaded plugin implements one of these rules.
  SchedulingStatus check_implemented(RuleSet rules, std::string_view subject) const;

  std::vector<NodeIndex> nodes_of(const Domain* domain) const;

  Cluster& cluster;
  Hooks& hooks;
  const Settings& settings;
  Ledger ledger;
  RuleSet implemented;
  GangRules gangs{hooks};
  Wakeups wakeups{cluster};
  Holds holds;
  Timetable timetable{cluster, wakeups};
  MovablePods movable;
  Accounting accounting{cluster};
  Lending lending{cluster, hooks, settings, ledger, wakeups};
  VictimLog victim_log{cluster, settings, lending};
  JobLifecycle lifecycle{cluster, settings, ledger, gangs, wakeups};
  std::set<Pod*, ByArrival> terminating;
  /// With a node_selector: how many pods other schedulers have bound, by the key of their job.
  NameMap<int> others_pods;
  /// If set, a long search asks it whether to stop, and says how often in a row it has done so before.
  std::function<bool(int earlier_yields)> must_yield;

 private:
  StatusChanges status_changes_;
};

}  // namespace scoria::host
