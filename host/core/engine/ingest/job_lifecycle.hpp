#pragma once

#include "core/engine/ingest/job_handler.hpp"

namespace scoria::host {

/// Moves jobs through their phases and time-outs, and decides which of them are worth an attempt.
class Lifecycle {
 public:
  Lifecycle(Context& context, Agenda& agenda, JobIntake& jobs)
      : context_(context), agenda_(agenda), jobs_(jobs) {}

  /// For each job that has changed or had a turn. It may destroy the job.
  void review(Job& job);

 private:
  void update_admission(Job& job, bool whole);
  void update_reservation(Job& job);
  void update_rollback(Job& job, bool whole);
  SharedWait blocker(Job& job);

  Context& context_;
  Agenda& agenda_;
  JobIntake& jobs_;
};

/// Takes the job's admission away. It is admitted again at the moment that it can start, or once it lacks
/// pods.
void begin_probation(Context& context, Job& job);

/// Whether a gang that was only partly bound has run out of time to become whole.
bool must_roll_back(const Context& context, const Job& job);

/// Gives the job, unless it is whole, and all its pending pods one reason.
void make_all_wait(Context& context, Job& job, const SharedWait& wait);

}  // namespace scoria::host
