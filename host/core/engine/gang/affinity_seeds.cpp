#include "core/engine/gang/affinity_seeds.hpp"

#include <cmath>

namespace scoria::host {

bool seeks_peers(const Pod& pod) {
  return pod.object.rules.has(Rule::PodAffinity) &&
         !Value(pod.view.spec)["affinity"]["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
              .empty();
}

void AffinitySeeds::rule_out(std::span<Pod* const> pods, const Pod& first, const Pod& misfit) {
  last_tried_ = first.allocation.node->index;
  Evaluation near{.nodes = left_.nodes, .scores = std::vector<int64_t>(left_.nodes.size())};
  framework_.evaluator.evaluate_volatile(*misfit.shape, near, false);
  for (const Pod* pod : pods) {
    if (pod->allocation.node != nullptr) near.nodes.push_back(pod->allocation.node->index);
  }
  std::ranges::sort(near.nodes);
  std::erase_if(left_.nodes, [&](NodeIndex node) { return std::ranges::binary_search(near.nodes, node); });
}

Domain AffinitySeeds::roomier(const Pod& pod) const {
  Domain domain = left_;
  const double too_little = room_for(pod, last_tried_);
  std::erase_if(domain.nodes, [&](NodeIndex node) { return room_for(pod, node) <= too_little; });
  return domain;
}

/// Returns how many copies of the pod would fit on the node, by sums alone.
double AffinitySeeds::room_for(const Pod& pod, NodeIndex node) const {
  const Cluster& cluster = framework_.context.cluster;
  double copies = std::numeric_limits<double>::max();
  for (const auto [resource, wanted] : pod.request()) {
    if (cluster.resources.may_be_unlisted(resource)) continue;
    const Quantity free = Quantity(cluster.nodes.allocatable()[resource][node])
                              .beyond(Quantity(cluster.nodes.used()[resource][node]));
    copies = std::min(copies, std::floor(free.fraction_of(wanted)));
  }
  return copies;
}

}  // namespace scoria::host
