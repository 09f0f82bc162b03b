// Knows which jobs have room held on nodes, whether for an eviction or because they starve, and which of
// their pods are worth another look.
#pragma once

#include <map>
#include <set>

#include "core/engine/state/wakeups.hpp"

namespace scoria::host {

class RoomIndex;

/// Only this class writes `Queue::set_aside_for` and `Job::held_whole`.
class Reservations {
 public:
  using Pods = std::set<Pod*, ByArrival>;
  using Watchers = std::map<std::shared_ptr<RoomIndex>, Pods>;

  explicit Reservations(Wakeups& wakeups) : wakeups_(wakeups) {}

  const std::set<Job*, ByArrival>& holders() const { return holders_; }
  /// Returns the holders that starve, of which each queue has at most one.
  const std::set<Job*, ByArrival>& starving() const { return starving_; }
  static bool is_set_aside(const Job& job) { return job.queue->set_aside_for == &job; }

  void pod_changed(Pod& pod);
  static void plan_committed(Job& job, bool starts_job) { job.held_whole = starts_job; }

  /// The job becomes the one starving job for which its queue keeps room as it frees.
  void set_aside(Job& job);
  /// The job's holds become a nomination that has expired. It does nothing if the queue set nothing aside for
  /// it.
  void cancel_set_aside(Job& job, Queue& queue);

  /// Call it after a reload has copied the job's durable state, since the reload may have dropped the holds.
  void inherit(Job& job, const Job& old);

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

  Wakeups& wakeups_;
  std::set<Job*, ByArrival> holders_;
  std::set<Job*, ByArrival> starving_;
  Pods due_;
  Watchers watchers_;
  std::unordered_map<const Pod*, Watchers::iterator> watched_;
};

}  // namespace scoria::host
