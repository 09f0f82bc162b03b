#include "core/engine/state/reservations.hpp"

namespace scoria::host {

void Reservations::pod_changed(Pod& pod) {
  Job& job = *pod.job;
  if (pod.state() != PodState::Held && (!due_.empty() || !watched_.empty())) {
    due_.erase(&pod);
    unwatch(pod);
  }
  if (!job.held.empty()) {
    holders_.insert(&job);
  } else if (holders_.erase(&job) > 0) {
    job.held_whole = false;
    cancel_set_aside(job, *job.queue);
  }
}

void Reservations::set_aside(Job& job) {
  job.queue->set_aside_for = &job;
  starving_.insert(&job);
}

void Reservations::cancel_set_aside(Job& job, Queue& queue) {
  if (queue.set_aside_for != &job) return;
  queue.set_aside_for = nullptr;
  starving_.erase(&job);
  mark_due(job);
  if (queue.in_tree) wakeups_.turn_ended(queue);
}

void Reservations::inherit(Job& job, const Job& old) {
  if (job.held.empty()) {
    job.held_whole = false;
  } else if (is_set_aside(old)) {
    set_aside(job);
  }
}

void Reservations::mark_due_on(const Node& node) {
  if (holders_.empty()) return;
  for (Pod* pod : node.pods) {
    if (pod->state() == PodState::Held) due_.insert(pod);
  }
}

void Reservations::watch(Pod& pod, std::shared_ptr<RoomIndex> index) {
  unwatch(pod);
  const Watchers::iterator group = watchers_.try_emplace(std::move(index)).first;
  group->second.insert(&pod);
  watched_.emplace(&pod, group);
}

void Reservations::unwatch(Pod& pod) {
  const auto entry = watched_.extract(&pod);
  if (entry.empty()) return;
  entry.mapped()->second.erase(&pod);
  if (entry.mapped()->second.empty()) watchers_.erase(entry.mapped());
}

}  // namespace scoria::host
