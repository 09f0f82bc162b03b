#pragma once

#include "core/engine/preemption/preemption_plan.hpp"

namespace scoria::host {

/// Sees nominated pods through: binds them once they really fit, or gives their room up.
class Claims {
 public:
  explicit Claims(const Tools& tools) : tools_(tools) {}

  /// Call whenever room has been freed or a deadline has passed.
  void review(Decision& decision);

 private:
  /// Pods that are bound together: a gang that is starting, or one more pod or subgroup of a job.
  using Claim = std::vector<Pod*>;

  std::vector<Claim> open_claims() const;
  void bind_as_planned(Decision& decision);
  bool place_as_planned(const Claim& claim, std::span<const Holding> planned, Transaction& transaction);
  bool bind_elsewhere(const Claim& claim, Decision& decision);
  bool intact(const Claim& claim) const;
  void give_up(const Claim& claim);
  void commit_bound(const std::vector<Pod*>& pods, Transaction& transaction, Decision& decision);

  Tools tools_;
};

/// Makes held pods pending again.
void release_holds(const Tools& tools, std::span<Pod* const> pods);

}  // namespace scoria::host
