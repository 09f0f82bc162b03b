// Knows on which nodes there are running pods that may be moved.
#pragma once

#include "core/model/cluster.hpp"

namespace scoria::host {

class MovablePods {
 public:
  /// Call it whenever a pod has really changed.
  void track(const Pod& pod) {
    if (const auto entry = ever_any_ ? nodes_.extract(&pod) : decltype(nodes_)::node_type()) {
      if (--counts_[entry.mapped()] == 0) counts_.erase(entry.mapped());
    }
    if (!pod.movable || pod.state() != PodState::Bound) return;
    nodes_.emplace(&pod, pod.allocation.node->index);
    ++counts_[pod.allocation.node->index];
    ever_any_ = true;
  }

  bool ever_any() const { return ever_any_; }
  /// Gives each node that has some, with their number.
  const std::map<NodeIndex, int>& by_node() const { return counts_; }

 private:
  std::unordered_map<const Pod*, NodeIndex> nodes_;
  std::map<NodeIndex, int> counts_;
  bool ever_any_ = false;
};

}  // namespace scoria::host
