// A claimant's nodes and cards and all its victims, fixed before anyone is evicted.
#pragma once

#include "core/engine/gang/placement_run.hpp"
#include "core/engine/preemption/eviction_policy.hpp"

namespace scoria::host {

struct PreemptionPlan {
  struct Removal {
    Pod* pod;
    const EvictionPolicy* policy;  ///< It is null for a pod that is only waited for.
  };

  /// Evicts the victims, and holds the claimant's room. Those must still exist.
  void commit(const Framework& framework, Decision& decision) const;

  /// The most accelerators that the plan may stop without being out of proportion to the claimant.
  int64_t proportionate_accelerators(const ResourceTable& resources) const;
  /// Whether it both preempts and reclaims.
  bool is_mixed() const;
  bool is_better_than(const PreemptionPlan& other, const ResourceTable& resources) const;

  std::vector<Removal> removals;
  std::vector<std::pair<Pod*, Allocation>> nominees;
  Harm harm;
  bool within_share = false;
  bool awaits_quota =
      false;  ///< Pods that are leaving from other nodes may fill its quota until they have gone.
};

/// A plan that stops more than this many times the claimant's accelerators comes after all others.
constexpr int64_t proportionate_factor = 4;

}  // namespace scoria::host
