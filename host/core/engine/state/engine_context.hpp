#pragma once

#include <unordered_set>

#include "core/engine/engine.hpp"
#include "core/model/ledger.hpp"
#include "core/model/object_name.hpp"

namespace scoria::host {

/// What has happened since waiting jobs were last woken.
struct Signals {
  bool room_freed = false;
  bool changed = false;
  bool demand_changed = false;
  std::unordered_set<const Queue*> new_rights;  ///< Queues whose jobs may now evict, as after a new share.
};

/// A time at which the engine looks at something again.
struct Deadline {
  enum Subject : uint8_t { Everything, OneJob, OnePod, OnePlugin };

  Millis time;
  Subject subject = Everything;
  std::string key;  ///< The job's key, the pod's UID or the plugin's name. It may be gone by then.

  auto operator<=>(const Deadline&) const = default;
};

struct ByArrival {
  bool operator()(const Pod* a, const Pod* b) const { return a->arrival < b->arrival; }
  bool operator()(const Job* a, const Job* b) const { return a->id < b->id; }
};

/// What all parts of the engine share.
class EngineContext {
 public:
  EngineContext(Cluster& records, Hooks& plugin_hooks, const Settings& configured);

  Millis now() const { return cluster.now(); }

  /// The time `delay` from now, at which the job will be woken.
  Millis wake_after(Millis delay, const Job& job);
  /// Wakes every waiting job at about this time, and returns when exactly.
  /// With a plugin's name, what that one has refused outright is asked again too.
  Millis wake_all_at(Millis time, std::string plugin = "");

  void set_pending_reason(Pod& pod, SharedPendingReason pending_reason);
  void report(Pod& pod);
  void report(Job& job);
  void warn(std::string api_version, std::string kind, const Meta& meta, std::string reason,
            std::string message);
  StatusChanges take_status_changes();

  /// Keeps `terminating` and `holders` up to date, once a pod's state has really changed.
  void track(Pod& pod);

  /// Works out what the job reserves, outside any trial.
  void recompute(Job& job);

  /// Why nothing with these rules can be scheduled. Null if all are implemented.
  SharedPendingReason unimplemented(RuleSet rules, std::string_view subject) const;

  // The gang hooks' answers, combined. Whatever they say, a job needs one pod to be whole.
  bool gangs_agree(const Job& job) const;
  /// Why the job would not be whole even with all its waiting pods started, if so.
  Status viability(const Job& job) const;
  bool whole(const Job& job) const { return job.view.started > 0 && gangs_agree(job); }
  Need need(const Pod& pod) const;

  /// Whether the job of these pods is whole, and so are their subgroups.
  bool may_run(std::span<Pod* const> pods) const;

  std::vector<NodeIndex> nodes_of(const Domain* domain) const;

  /// Whole, and not just by pods that are held.
  bool has_started(const Job& job) const { return !job.progress.held_whole && whole(job); }

  Cluster& cluster;
  Hooks& hooks;
  const Settings& settings;
  Ledger ledger;
  RuleSet implemented;
  Signals signals;
  std::set<Deadline> deadlines;
  std::set<Pod*, ByArrival> terminating;
  /// With a node_selector: how many pods other schedulers have bound, by the key of their job.
  NameMap<int> others_pods;
  std::set<Job*, ByArrival> holders;     ///< The jobs that have held pods.
  std::set<Job*, ByArrival> reservers;   ///< The jobs that reserve something.
  std::set<Job*, ByArrival> unapproved;  ///< The admitted jobs that would reserve more, and have yet to ask.

 private:
  StatusChanges status_changes_;
};

}  // namespace scoria::host
