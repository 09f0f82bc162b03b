#include "core/engine/queue/scheduling_queue.hpp"

namespace scoria::host {

void Agenda::wake(Job& job) {
  touch(job);
  forget(job);
  job.progress.last_refused = nullptr;
  job.progress.spent = false;
}

void Agenda::touch(Job& job) {
  cohorts_.note_return(job);
  withdraw(job);
  if (!std::exchange(job.progress.to_review, true)) to_review_.push_back(&job);
}

void Agenda::forget(Job& job) {
  const Cure cure = std::exchange(job.progress.cure, Cure::OwnChange);
  if (cure == Cure::Room && wants_room_.erase(&job) == 0) cohorts_.remove(job);
  if (cure == Cure::Anything) wants_anything_.erase(&job);
  if (job.queue != nullptr && job.queue->stalled_head == &job) {
    job.queue->stalled_head = nullptr;
    context_.signals.room_freed = true;  // For the jobs that wait behind it.
  }
}

void Agenda::wake_all() {
  for (auto& [key, job] : context_.cluster.jobs) wake(job);
}

void Agenda::wake_waiting() {
  for (Job* job : cohorts_.members()) wake(*job);
  for (Job* job : std::exchange(wants_room_, {})) wake(*job);
}

void Agenda::wake_parked() {
  Signals& signals = context_.signals;
  if (context_.settings.slow) wake_all();
  if (!wants_anything_.empty()) {
    for (Job* job : std::exchange(wants_anything_, {})) wake(*job);
  }
  if (signals.room_freed || !signals.new_rights.empty())
    wake_for_room(signals.room_freed ? nullptr : &signals.new_rights);
  signals.room_freed = false;
  signals.changed = false;
  if (!signals.new_rights.empty()) signals.new_rights = {};
}

/// Null stands for all queues.
void Agenda::wake_for_room(const std::unordered_set<const Queue*>* queues) {
  for (Job* job : std::vector(wants_room_.begin(), wants_room_.end())) {
    if (queues != nullptr && !queues->contains(job->queue)) continue;
    if (cohorts_.enrol(*job)) {
      wants_room_.erase(job);
    } else {
      wake(*job);
    }
  }
  send(cohorts_.scouts(queues));
}

void Agenda::send(std::span<const Cohorts::Scout> scouts) {
  for (const Cohorts::Scout& scout : scouts) {
    wake(*scout.job);
    cohorts_.send(scout);
  }
}

void Agenda::park(Job& job, Cure cure) {
  if (cure <= job.progress.cure) return;
  if (job.progress.cure == Cure::Room) wants_room_.erase(&job);
  job.progress.cure = cure;
  (cure == Cure::Room ? wants_room_ : wants_anything_).insert(&job);
}

std::vector<Job*> Agenda::take_for_review() {
  send(cohorts_.followers());
  for (Job* job : to_review_) job->progress.to_review = false;
  // Reviews are independent, but what they report should not come in hash order.
  std::ranges::sort(to_review_, ByArrival());
  return std::exchange(to_review_, {});
}

void Agenda::offer(Job& job) {
  job.progress.keys.clear();
  for (const auto& order : context_.hooks.orders) {
    if (const std::optional<int64_t> key = order->job_key(job)) job.progress.keys.push_back(*key);
  }
  // A job outside the tree is offered only to be rolled back.
  Queue* home = job.queue->in_tree ? job.queue : &context_.cluster.queues.root();
  job.progress.ready_in = home;
  home->ready.insert(home->ready.end(), &job);
  for (Queue* queue = home; queue != nullptr; queue = queue->parent) ++queue->ready_below;
}

void Agenda::withdraw(Job& job) {
  Queue* home = std::exchange(job.progress.ready_in, nullptr);
  if (home == nullptr) return;
  // Mostly it has just had its turn, and a search would read a job at each level of the tree.
  if (*home->ready.begin() == &job) {
    home->ready.erase(home->ready.begin());
  } else {
    home->ready.erase(&job);
  }
  for (Queue* queue = home; queue != nullptr; queue = queue->parent) --queue->ready_below;
}

void Agenda::refresh_keys(Queue& queue) const {
  if (!std::exchange(queue.keys_stale, false)) return;
  queue.keys.clear();
  for (const auto& order : context_.hooks.orders) {
    if (const std::optional<int64_t> key = order->queue_key(queue)) queue.keys.push_back(*key);
  }
}

Job& Agenda::next() {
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
