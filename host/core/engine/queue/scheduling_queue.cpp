#include "core/engine/queue/scheduling_queue.hpp"

namespace scoria::host {

void SchedulingQueue::wake(Job& job) {
  parked_.remove(job);
  reset(job);
}

void SchedulingQueue::reset(Job& job) {
  touch(job);
  job.queueing.wake_on = WakeOn::OwnChange;
  job.queueing.last_refused = nullptr;
  job.queueing.spent = job.queueing.cut_short = false;
  job.queueing.alone = job.queueing.may_move = job.queueing.kept_out = false;
  job.queueing.gap = 0;
  job.queueing.failure.reset();
  context_.timetable.leave_line(job);
  if (job.queue == nullptr || job.queue->stalled_head != &job) return;
  job.queue->stalled_head = nullptr;
  context_.wakeups.turn_ended(*job.queue);
}

void SchedulingQueue::touch(Job& job) {
  withdraw(job);
  if (!std::exchange(job.queueing.to_review, true)) to_review_.push_back(&job);
}

void SchedulingQueue::forget(Job& job) {
  context_.timetable.leave_line(job);
  parked_.remove(job);
}

void SchedulingQueue::wake_all() {
  for (auto& [key, job] : context_.cluster.jobs) wake(job);
}

void SchedulingQueue::wake_waiting() {
  for (Job* job : parked_.all()) wake(*job);
}

void SchedulingQueue::touch_ready() {
  for (Queue* queue : context_.cluster.queues.ordered()) {
    while (!queue->ready.empty()) touch(**queue->ready.begin());
  }
}

void SchedulingQueue::wake_parked() {
  const Events events = context_.wakeups.take_events();
  if (context_.settings.slow) return wake_all();
  send(parked_.take_probes(events));
}

void SchedulingQueue::send(std::span<Job* const> probes) {
  for (Job* job : probes) reset(*job);
}

void SchedulingQueue::end_turn(Job& job) {
  if (job.queueing.cut_short) return wake(job);
  parked_.end_turn(job);
  if (job.queueing.spent) watch_keys(job);
}

void SchedulingQueue::watch_keys(const Job& job) {
  // They may have expired while the job was ready.
  if (job.queueing.keys_expire != 0)
    context_.wakeups.wake_after(std::max<Millis>(job.queueing.keys_expire - context_.now(), 1), job);
}

void SchedulingQueue::set_keys(Job& job) const {
  std::vector<Hooks::Retry>& expiries = context_.hooks.expiries;
  const size_t others = expiries.size();
  job.queueing.keys.clear();
  for (const auto& order : context_.hooks.orders) {
    if (const std::optional<int64_t> key = order->job_key(job)) job.queueing.keys.push_back(*key);
  }
  const std::span own = std::span(expiries).subspan(others);
  job.queueing.keys_expire = own.empty() ? 0 : std::ranges::min(own, {}, &Hooks::Retry::time).time;
  expiries.resize(others);
}

void SchedulingQueue::sort_again(Queue& queue) {
  while (!queue.ready.empty()) touch(**queue.ready.begin());
  const std::vector in_line(queue.line.begin(), queue.line.end());
  queue.line.clear();
  const auto ask_again = [this](Job& job) {
    set_keys(job);
    watch_keys(job);
  };
  parked_.sort_again(queue, ask_again);
  for (Job* job : in_line) {
    if (context_.settings.slow) ask_again(*job);
    queue.line.insert(job);
  }
  context_.timetable.changed_lines().insert(queue.name);
  context_.timetable.reordered_lines.insert(queue.name);
  if (queue.stalled_head != nullptr) wake(context_.cluster.jobs.at(queue.stalled_head->key));
  // Another job may now come before the one that has the reservation.
  context_.wakeups.room_freed();
}

void SchedulingQueue::hold_up_queue(Job& job) {
  const Job*& head = job.queue->stalled_head;
  if (job.queue->object.fifo && (head == nullptr || TriedFirst()(&job, head))) head = &job;
}

void SchedulingQueue::throttle(Job& job, std::chrono::microseconds cost) {
  job.queueing.throttled_until = throttle_.charge(cost, context_.now(), parked_.classes());
}

void SchedulingQueue::release_throttled() {
  while (next_release() && *next_release() <= context_.now()) {
    Job& job = *throttled_.begin()->second;
    if (job.queue->stalled_head == &job) {
      wake(job);
    } else {
      touch(job);
    }
  }
}

std::vector<Job*> SchedulingQueue::take_for_review() {
  send(parked_.take_followers());
  for (Job* job : to_review_) job->queueing.to_review = false;
  // Reviews are independent, but what they report should not come in hash order.
  std::ranges::sort(to_review_, ByArrival());
  return std::exchange(to_review_, {});
}

void SchedulingQueue::offer(Job& job) {
  context_.timetable.leave_line(job);
  set_keys(job);
  if (job.queueing.throttled_until > context_.now()) {
    throttled_.emplace(std::pair(job.queueing.throttled_until, job.id), &job);
    if (job.queue->in_tree && !context_.gangs.has_started(job)) hold_up_queue(job);
    return;
  }
  // A job outside the tree is offered only to be rolled back.
  Queue* home = job.queue->in_tree ? job.queue : &context_.cluster.queues.root();
  job.queueing.ready_in = home;
  home->ready.insert(home->ready.end(), &job);
  for (Queue* queue = home; queue != nullptr; queue = queue->parent) ++queue->ready_below;
}

void SchedulingQueue::withdraw(Job& job) {
  if (!throttled_.empty()) throttled_.erase({job.queueing.throttled_until, job.id});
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

const SortKeys& SchedulingQueue::keys_of(Queue& queue) const {
  if (!std::exchange(queue.keys_stale, false)) return queue.keys;
  queue.keys.clear();
  for (const bool first : {true, false}) {
    for (const auto& order : context_.hooks.orders) {
      if (order->orders_queues_first() != first) continue;
      if (const std::optional<int64_t> key = order->queue_key(queue)) queue.keys.push_back(*key);
    }
  }
  return queue.keys;
}

Job& SchedulingQueue::next() {
  Queue* queue = &context_.cluster.queues.root();
  while (queue->ready.empty()) {
    Queue* first = nullptr;
    for (Queue* child : queue->children) {
      if (child->ready_below == 0) continue;
      if (child->ready_below < queue->ready_below) keys_of(*child);
      if (first == nullptr || child->keys < first->keys) first = child;
    }
    queue = first;
  }
  return **queue->ready.begin();
}

}  // namespace scoria::host
