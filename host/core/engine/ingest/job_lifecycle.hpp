#pragma once

#include "core/engine/ingest/job_handler.hpp"

namespace scoria::host {

/// Moves jobs through their phases and time-outs, and decides which of them are worth an attempt.
class JobLifecycle {
 public:
  JobLifecycle(EngineContext& context, SchedulingQueue& scheduling_queue, JobHandler& jobs)
      : context_(context), scheduling_queue_(scheduling_queue), jobs_(jobs) {}

  /// For each job that has changed or had a turn. It may destroy the job.
  void review(Job& job);

 private:
  void update_admission(Job& job, bool whole);
  void update_reservation(Job& job);
  void update_rollback(Job& job, bool whole);
  SharedPendingReason blocker(Job& job);

  EngineContext& context_;
  SchedulingQueue& scheduling_queue_;
  JobHandler& jobs_;
};

/// Takes the job's admission away. It is admitted again at the moment that it can start, or once it lacks
/// pods.
void begin_probation(EngineContext& context, Job& job);

/// Whether a gang that was only partly bound has run out of time to become whole.
bool must_roll_back(const EngineContext& context, const Job& job);

/// Gives the job, unless it is whole, and all its pending pods one reason.
void make_all_wait(EngineContext& context, Job& job, const SharedPendingReason& pending_reason);

}  // namespace scoria::host
