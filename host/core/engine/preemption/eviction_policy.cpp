#include "core/engine/preemption/eviction_policy.hpp"

namespace scoria::host {

void Shortlist::add(const Queue& queue) {
  queues[queue.view.index] = true;
  for (auto job = queue.victims.begin(); job != queue.victims.end() && pods <= most_pods; ++job) {
    pods += (*job)->pods.size();
    for (const Pod* pod : pods <= most_pods ? std::span((*job)->pods) : std::span<Pod*>()) {
      if (is_really_placed(*pod)) nodes.push_back(pod->allocation.node->index);
    }
  }
}

bool Shortlist::has_pod_on(const Node& node) const {
  return std::ranges::any_of(node.pods, [this](const Pod* pod) {
    return pod->job != nullptr && queues[pod->job->queue->view.index];
  });
}

std::optional<EvictionRights::Match> EvictionRights::cover(const Job* claimant, const Pod& pod,
                                                           ResourceMask lacking) const {
  if (pod.job == nullptr || pod.job == claimant || pod.state() != pod.indexed_as) return std::nullopt;
  for (const auto& policy : policies) {
    const std::optional<VictimClass> found =
        claimant != nullptr ? policy->class_for(*claimant, pod, lacking) : policy->least_class(pod, lacking);
    if (found) return Match{policy.get(), *found};
  }
  return std::nullopt;
}

void EvictionRights::sign_policies(std::string& key) const {
  key += only_surplus ? 's' : '-';
  for (const auto& policy : policies) policy->sign(key);
  key += ';';
}

void EvictionRights::sign_all(std::string& key) const {
  sign_policies(key);
  key += within_share ? 'w' : '-';
  if (queue != nullptr) key += concat(queue->view.index, ' ', priority, ' ', highest.priority, ';');
}

}  // namespace scoria::host
