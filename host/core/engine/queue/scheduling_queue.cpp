#include "core/engine/queue/scheduling_queue.hpp"

namespace scoria::host {

void SchedulingQueue::wake(Job& job) {
  touch(job);
  forget(job);
  job.queueing.last_refused = nullptr;
  job.queueing.spent = false;
}

void SchedulingQueue::touch(Job& job) {
  equivalent_jobs_.note_return(job);
  withdraw(job);
  if (!std::exchange(job.queueing.to_review, true)) to_review_.push_back(&job);
}

void SchedulingQueue::forget(Job& job) {
  const WakeOn wake_on = std::exchange(job.queueing.wake_on, WakeOn::OwnChange);
  if (wake_on == WakeOn::Room && wants_room_.erase(&job) == 0) equivalent_jobs_.remove(job);
  if (wake_on == WakeOn::Anything) wants_anything_.erase(&job);
  if (job.queue != nullptr && job.queue->stalled_head == &job) {
    job.queue->stalled_head = nullptr;
    context_.wakeups.room_freed();  // The jobs behind it may start now.
  }
}

void SchedulingQueue::wake_all() {
  for (auto& [key, job] : context_.cluster.jobs) wake(job);
}

void SchedulingQueue::wake_waiting() {
  for (Job* job : equivalent_jobs_.members()) wake(*job);
  for (Job* job : std::exchange(wants_room_, {})) wake(*job);
}

void SchedulingQueue::wake_parked() {
  Wakeups& wakeups = context_.wakeups;
  if (context_.settings.slow) wake_all();
  if (!wants_anything_.empty()) {
    for (Job* job : std::exchange(wants_anything_, {})) wake(*job);
  }
  if (wakeups.may_have_room() || !wakeups.new_rights().empty())
    wake_for_room(wakeups.may_have_room() ? nullptr : &wakeups.new_rights());
  wakeups.jobs_woken();
}

/// Wakes the jobs of these queues that wait for room. Null stands for all queues.
void SchedulingQueue::wake_for_room(const std::unordered_set<const Queue*>* queues) {
  for (Job* job : std::vector(wants_room_.begin(), wants_room_.end())) {
    if (queues != nullptr && !queues->contains(job->queue)) continue;
    if (equivalent_jobs_.enrol(*job)) {
      wants_room_.erase(job);
    } else {
      wake(*job);
    }
  }
  send(equivalent_jobs_.probes(queues));
}

void SchedulingQueue::send(std::span<const EquivalentJobs::Probe> probes) {
  for (const EquivalentJobs::Probe& probe : probes) {
    wake(*probe.job);
    equivalent_jobs_.send(probe);
  }
}

void SchedulingQueue::park(Job& job, WakeOn wake_on) {
  if (wake_on <= job.queueing.wake_on) return;
  if (job.queueing.wake_on == WakeOn::Room) wants_room_.erase(&job);
  job.queueing.wake_on = wake_on;
  (wake_on == WakeOn::Room ? wants_room_ : wants_anything_).insert(&job);
}

std::vector<Job*> SchedulingQueue::take_for_review() {
  send(equivalent_jobs_.followers());
  for (Job* job : to_review_) job->queueing.to_review = false;
  // Reviews are independent, but what they report should not come in hash order.
  std::ranges::sort(to_review_, ByArrival());
  return std::exchange(to_review_, {});
}

void SchedulingQueue::offer(Job& job) {
  job.queueing.keys.clear();
  for (const auto& order : context_.hooks.orders) {
    if (const std::optional<int64_t> key = order->job_key(job)) job.queueing.keys.push_back(*key);
  }
  // A job outside the tree is offered only to be rolled back.
  Queue* home = job.queue->in_tree ? job.queue : &context_.cluster.queues.root();
  job.queueing.ready_in = home;
  home->ready.insert(home->ready.end(), &job);
  for (Queue* queue = home; queue != nullptr; queue = queue->parent) ++queue->ready_below;
}

void SchedulingQueue::withdraw(Job& job) {
  Queue* home = std::exchange(job.queueing.ready_in, nullptr);
  if (home == nullptr) return;
  // Mostly it has just had its turn, and a search would read a job at each level of the tree.
  if (*home->ready.begin() == &job) {
    home->ready.erase(home->ready.begin());
  } else {
    home->ready.erase(&job);
  }
  for (Queue* queue = home; queue != nullptr; queue = queue->parent) --queue->ready_below;
}

void SchedulingQueue::refresh_keys(Queue& queue) const {
  if (!std::exchange(queue.keys_stale, false)) return;
  queue.keys.clear();
  for (const auto& order : context_.hooks.orders) {
    if (const std::optional<int64_t> key = order->queue_key(queue)) queue.keys.push_back(*key);
  }
}

Job& SchedulingQueue::next() {
  Queue* queue = &context_.cluster.queues.root();
  while (queue->ready.empty()) {
    Queue* first = nullptr;
    for (Queue* child : queue->children) {
      if (child->ready_below == 0) continue;
      if (child->ready_below < queue->ready_below) refresh_keys(*child);
      if (first == nullptr || child->keys < first->keys) first = child;
    }
    queue = first;
  }
  return **queue->ready.begin();
}

}  // namespace scoria::host
