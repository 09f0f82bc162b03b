// Looks at each job that has changed, and offers it to the scheduling queue if it is worth an attempt.
#pragma once

#include "core/engine/ingest/job_handler.hpp"

namespace scoria::host {

class JobReviewer {
 public:
  JobReviewer(EngineContext& context, SchedulingQueue& scheduling_queue, JobHandler& jobs)
      : context_(context), scheduling_queue_(scheduling_queue), jobs_(jobs) {}

  /// Call it for each job that has changed or had a turn. It may destroy the job.
  void review(Job& job);

 private:
  void review_holds(const Job& job);
  void review_kept_room(const Job& job);
  void release(Job& job);
  SchedulingStatus check_ready(Job& job);

  EngineContext& context_;
  SchedulingQueue& scheduling_queue_;
  JobHandler& jobs_;
};

/// Gives the job, unless it is whole, and all its pending pods one reason.
void make_all_wait(EngineContext& context, Job& job, const SharedPendingReason& pending_reason);

}  // namespace scoria::host
