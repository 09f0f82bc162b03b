// Sees nominated pods through: binds them once they really fit, or gives their room up.
#pragma once

#include "core/engine/preemption/preemption_plan.hpp"

namespace scoria::host {

class Nominations {
 public:
  explicit Nominations(const Framework& framework) : framework_(framework) {}

  /// Call whenever room has been freed or a deadline has passed.
  void review(Decision& decision);

 private:
  /// Pods that are bound together: a gang that is starting, or one more pod or subgroup of a job.
  using Nomination = std::vector<Pod*>;

  std::vector<Nomination> open_nominations() const;
  void bind_as_planned(Decision& decision);
  bool place_as_planned(const Nomination& nomination, std::span<const Allocation> planned,
                        Transaction& transaction);
  bool bind_elsewhere(const Nomination& nomination, Decision& decision);
  bool intact(const Nomination& nomination) const;
  void give_up(const Nomination& nomination);
  void commit_bound(const std::vector<Pod*>& pods, Transaction& transaction, Decision& decision);

  Framework framework_;
};

/// Makes held pods pending again.
void release_holds(const Framework& framework, std::span<Pod* const> pods);

}  // namespace scoria::host
