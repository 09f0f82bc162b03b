// Lists what could be evicted from a node: surplus pods, spare subgroups and whole gangs.
#pragma once

#include "core/engine/preemption/eviction_policy.hpp"

namespace scoria::host {

/// Pods that can only go together. The units of one job may overlap.
struct VictimUnit {
  enum Extent : uint8_t { OnePod, Subgroup, WholeGang };

  bool includes(const Pod& other) const {
    if (extent == OnePod) return &other == pod;
    return other.job == pod->job && is_really_placed(other) &&
           (extent == WholeGang || other.subgroup == pod->subgroup);
  }

  Pod* pod;                      ///< Any one of them.
  const EvictionPolicy* policy;  ///< It is null for a pod that is terminating already.
  Extent extent = OnePod;
  Harm harm;
  int32_t surplus = std::numeric_limits<int32_t>::max();  ///< So many pods can go before their job must.
};

class VictimUnits {
 public:
  /// With a claimant, the units are those that it may take, as far as can be told before it is placed.
  /// Without, they are fit for a cache, and none costs more than it really does.
  VictimUnits(EngineContext& context, const EvictionRights& rights, const Job* claimant)
      : context_(context), rights_(rights), claimant_(claimant) {}

  /// Appends the units that have a pod on the node, the least harmful first.
  void list(const Node& node, ResourceMask lacking, std::vector<VictimUnit>& units) const;
  /// Returns the smallest unit that has this pod.
  std::optional<VictimUnit> smallest_with(Pod& pod, ResourceMask lacking) const;

  /// Whether the job would stay whole without this one pod.
  bool is_surplus(const Pod& pod) const;
  /// Whether the pod is terminating, and may take longer than `longest_grace_wait` to leave.
  bool lingers(const Pod& pod) const {
    return pod.state() == PodState::Terminating && !pod.allocation.leaves_soon &&
           pod.leaves_by > context_.now();
  }
  Harm harm_of(const Pod& pod, const VictimClass& victim_class) const;

 private:
  std::optional<VictimUnit> whole_gang(const VictimUnit& part) const;

  EngineContext& context_;
  const EvictionRights& rights_;
  const Job* claimant_;
};

}  // namespace scoria::host
