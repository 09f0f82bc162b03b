// A gang whose members seek each other goes wherever the first one does. These are the nodes left for that
// one, after tries that failed.
#pragma once

#include "core/engine/gang/placement_run.hpp"

namespace scoria::host {

/// Whether the pod can run only near certain others.
bool seeks_peers(const Pod& pod);

class AffinitySeeds {
 public:
  AffinitySeeds(const Framework& framework, const Domain* domain)
      : framework_(framework), left_{framework.context.nodes_of(domain), "the nodes left to try"} {}

  /// Call before a failed try is undone. Rules out the nodes that it used, and all others that are near
  /// enough for the pod that failed.
  void rule_out(std::span<Pod* const> pods, const Pod& first, const Pod& misfit);

  const Domain& left() const { return left_; }

  /// Those of them with more room for this pod than the last node that was tried. With a domain for each node
  /// there are too many to try them all, and scores tend to prefer the fullest.
  Domain roomier(const Pod& pod) const;

 private:
  double room_for(const Pod& pod, NodeIndex node) const;

  const Framework& framework_;
  Domain left_;
  NodeIndex last_tried_ = 0;
};

}  // namespace scoria::host
