// Knows which job is next, and keeps the others parked until an event could help them.
#pragma once

#include "core/engine/queue/parked_jobs.hpp"
#include "core/engine/queue/retry_throttle.hpp"

namespace scoria::host {

class SchedulingQueue {
 public:
  SchedulingQueue(EngineContext& context, ParkedJobs::NeedFinder find_need)
      : context_(context), parked_(context, std::move(find_need)) {}

  /// The job has changed, so all that failed for it is worth another try. Call this before changing it.
  void wake(Job& job);
  /// Has a job reviewed whose counts have changed, and keeps what failed for it.
  void touch(Job& job);
  void wake_all();
  /// Wakes every parked job, whatever its equivalence class.
  void wake_waiting();
  /// Has the ready jobs sorted again, since their keys may depend on the cluster's total.
  void touch_ready();

  /// Asks for the keys of this queue's waiting jobs again.
  void sort_again(Queue& queue);
  const SortKeys& keys_of(Queue& queue) const;
  /// Wakes the parked jobs that the events in Wakeups could help, and clears those events.
  void wake_parked();

  /// The jobs that were woken or touched. Each is in no ready set until offer().
  std::vector<Job*> take_for_review();
  void offer(Job& job);

  bool has_ready() const { return context_.cluster.queues.root().ready_below > 0; }
  /// The first job of the first queue. It stays on offer until it is touched.
  Job& next();

  /// Says which events could help a job that has failed. end_turn() parks it until one of them.
  static void park(Job& job, WakeOn wake_on) { job.queueing.wake_on |= wake_on; }
  void end_turn(Job& job);
  /// In a first-in, first-out queue, later jobs wait behind this one.
  static void hold_up_queue(Job& job);

  /// The job's turn took this long and achieved nothing, so its next may have to wait.
  void throttle(Job& job, std::chrono::microseconds cost);
  /// Offers the jobs whose throttling has ended.
  void release_throttled();
  std::optional<Millis> next_release() const {
    return throttled_.empty() ? std::nullopt : std::optional(throttled_.begin()->first.first);
  }

  /// The job is about to be destroyed.
  void forget(Job& job);

 private:
  void reset(Job& job);
  void send(std::span<Job* const> probes);
  void withdraw(Job& job);
  void set_keys(Job& job) const;
  void watch_keys(const Job& job);

  EngineContext& context_;
  std::vector<Job*> to_review_;
  ParkedJobs parked_;
  RetryThrottle throttle_;
  std::map<std::pair<Millis, uint64_t>, Job*>
      throttled_;  ///< The key is the end of the wait, and the job's id.
};

}  // namespace scoria::host
