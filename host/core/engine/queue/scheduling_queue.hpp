// Knows which job is next, and keeps the others parked until an event could help them.
#pragma once

#include "core/engine/queue/equivalent_jobs.hpp"

namespace scoria::host {

class SchedulingQueue {
 public:
  explicit SchedulingQueue(EngineContext& context) : context_(context) {}

  /// The job has changed, so all that failed for it is worth another try. Call this before changing it.
  void wake(Job& job);
  /// Has a job reviewed whose counts have changed, and keeps what failed for it.
  void touch(Job& job);
  void wake_all();
  /// Wakes every job that waits for room, whatever its equivalence class.
  void wake_waiting();

  /// Wakes the parked jobs that the events in Wakeups could help, and clears those events.
  void wake_parked();

  /// The jobs that were woken or touched. Each is in no ready set until offer().
  std::vector<Job*> take_for_review();
  void offer(Job& job);

  bool has_ready() const { return context_.cluster.queues.root().ready_below > 0; }
  /// The first job of the first queue. It stays on offer until it is touched.
  Job& next();

  /// Parks a job that has failed, until an event of this kind.
  void park(Job& job, WakeOn wake_on);

  /// The job is about to be destroyed.
  void forget(Job& job);

 private:
  void wake_for_room(const std::unordered_set<const Queue*>* queues);
  void send(std::span<const EquivalentJobs::Probe> probes);
  void withdraw(Job& job);
  void refresh_keys(Queue& queue) const;

  EngineContext& context_;
  std::vector<Job*> to_review_;
  std::unordered_set<Job*> wants_room_;  ///< Less those that have been put in equivalence classes.
  EquivalentJobs equivalent_jobs_{context_};
  std::unordered_set<Job*> wants_anything_;
};

}  // namespace scoria::host
