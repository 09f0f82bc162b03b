// Knows which jobs have room held on nodes, and whether for an eviction or because they starve.
#pragma once

#include <set>

#include "core/model/queue.hpp"

namespace scoria::host {

/// Only this class writes `Queue::set_aside_for` and `Job::held_whole`.
class Reservations {
 public:
  const std::set<Job*, ByArrival>& holders() const { return holders_; }
  static bool is_set_aside(const Job& job) { return job.queue->set_aside_for == &job; }

  void pod_changed(Job& job) {
    if (!job.held.empty()) {
      holders_.insert(&job);
    } else if (holders_.erase(&job) > 0) {
      job.held_whole = false;
      cancel_set_aside(job, *job.queue);
    }
  }
  static void plan_committed(Job& job, bool starts_job) { job.held_whole = starts_job; }

  /// The job becomes the one starving job for which its queue keeps room as it frees.
  static void set_aside(Job& job) { job.queue->set_aside_for = &job; }
  /// The job's holds become a nomination that has expired. False if the queue set nothing aside for it.
  static bool cancel_set_aside(const Job& job, Queue& queue) {
    if (queue.set_aside_for != &job) return false;
    queue.set_aside_for = nullptr;
    return true;
  }

  /// Call it after a reload has copied the job's durable state, since the reload may have dropped the holds.
  static void inherit(Job& job, const Job& old) {
    if (job.held.empty()) {
      job.held_whole = false;
    } else if (is_set_aside(old)) {
      set_aside(job);
    }
  }

 private:
  std::set<Job*, ByArrival> holders_;
};

}  // namespace scoria::host
