#pragma once

#include "core/engine/queue/equivalent_jobs.hpp"

namespace scoria::host {

/// Knows which job is next, and keeps the others parked until something could cure them.
class SchedulingQueue {
 public:
  explicit SchedulingQueue(EngineContext& context) : context_(context) {}

  /// The job has changed, so all that failed for it is worth another try. Call this before changing it.
  void wake(Job& job);
  /// Only its counts have changed.
  void touch(Job& job);
  void wake_all();
  /// Every job that is parked, whatever its cohort.
  void wake_waiting();

  /// Wakes the parked jobs that the signals could cure, and clears those.
  void wake_parked();

  /// The jobs that were woken or touched. Each is in no ready set until offer().
  std::vector<Job*> take_for_review();
  void offer(Job& job);

  bool has_ready() const { return context_.cluster.queues.root().ready_below > 0; }
  /// The first job of the first queue. It stays on offer until it is touched.
  Job& next();

  /// Something failed for the job, and this could cure it.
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
  std::unordered_set<Job*> wants_room_;  ///< Less those that have been put in cohorts.
  EquivalentJobs equivalent_jobs_{context_};
  std::unordered_set<Job*> wants_anything_;
};

}  // namespace scoria::host
