// Knows which jobs have room held on nodes until their victims have gone, and which of their pods are worth
// another look.
#pragma once

#include <map>
#include <set>

#include "core/engine/state/wakeups.hpp"

namespace scoria::host {

class RoomIndex;

/// Only this class writes `Job::held_whole`.
class Holds {
 public:
  using Pods = std::set<Pod*, ByArrival>;
  using Watchers = std::map<std::shared_ptr<RoomIndex>, Pods>;

  const std::set<Job*, ByArrival>& holders() const { return holders_; }

  void pod_changed(Pod& pod);
  static void plan_committed(Job& job, bool starts_job) { job.held_whole = starts_job; }

  /// Call it after a reload has copied the job's durable state, since the reload may have dropped the holds.
  static void inherit(Job& job) { job.held_whole &= !job.held.empty(); }

  // These have held pods looked at in the next review.
  void mark_due(Pod& pod) { due_.insert(&pod); }
  void mark_due(const Job& job) { due_.insert(job.held.begin(), job.held.end()); }
  void mark_due_on(const Node& node);

  bool any_due() const { return !due_.empty(); }
  Pods take_due() { return std::exchange(due_, {}); }

  /// The pod is worth a look whenever the index has room, or at every review if there is no index.
  void watch(Pod& pod, std::shared_ptr<RoomIndex> index);
  const Watchers& watchers() const { return watchers_; }

 private:
  void unwatch(Pod& pod);

  std::set<Job*, ByArrival> holders_;
  Pods due_;
  Watchers watchers_;
  std::unordered_map<const Pod*, Watchers::iterator> watched_;
};

}  // namespace scoria::host
