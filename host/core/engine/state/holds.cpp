#include "core/engine/state/holds.hpp"

namespace scoria::host {

void Holds::pod_changed(Pod& pod) {
  Job& job = *pod.job;
  if (pod.state() != PodState::Held && (!due_.empty() || !watched_.empty())) {
    due_.erase(&pod);
    unwatch(pod);
  }
  if (!job.held.empty()) {
    holders_.insert(&job);
  } else if (holders_.erase(&job) > 0) {
    job.held_whole = false;
  }
}

void Holds::mark_due_on(const Node& node) {
  if (holders_.empty()) return;
  for (Pod* pod : node.pods) {
    if (pod->state() == PodState::Held) due_.insert(pod);
  }
}

void Holds::watch(Pod& pod, std::shared_ptr<RoomIndex> index) {
  unwatch(pod);
  const Watchers::iterator group = watchers_.try_emplace(std::move(index)).first;
  group->second.insert(&pod);
  watched_.emplace(&pod, group);
}

void Holds::unwatch(Pod& pod) {
  const auto entry = watched_.extract(&pod);
  if (entry.empty()) return;
  entry.mapped()->second.erase(&pod);
  if (entry.mapped()->second.empty()) watchers_.erase(entry.mapped());
}

}  // namespace scoria::host
