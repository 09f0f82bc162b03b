// Works out how long each pod may run, how long it is expected to, and whether it may be moved. The pod, its
// group, its owner and its queues all have a say.
#pragma once

#include "core/engine/queue/scheduling_queue.hpp"

namespace scoria::host {

class RunTerms {
 public:
  RunTerms(EngineContext& context, SchedulingQueue& scheduling_queue)
      : context_(context), scheduling_queue_(scheduling_queue) {}

  /// Sets the run time and `movable` of a pod that has a job.
  void update(Pod& pod);
  void apply(const OwnerObject& owner);
  void apply(const OwnerGone& gone) { erase_from(owners_, gone.uid); }
  void inherit(const RunTerms& old) { owners_ = old.owners_; }
  /// Updates the pods whose owners have changed, or all of them once the queues have been linked again.
  void settle(bool new_tree);

 private:
  RunTime run_time_of(const Pod& pod) const;
  Millis estimate_of(const Pod& pod, const RunTime* owner) const;

  EngineContext& context_;
  SchedulingQueue& scheduling_queue_;
  NameMap<RunTime> owners_;  ///< By UID, the owners that state a time.
  NameMap<bool> changed_owners_;
  bool saw_movable_pod_ = false;
};

}  // namespace scoria::host
