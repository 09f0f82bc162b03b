// Sees nominated pods through: binds them once they really fit, or gives their room up.
#pragma once

#include "core/engine/gang/placement_run.hpp"

namespace scoria::host {

class Nominations {
 public:
  explicit Nominations(const Framework& framework) : framework_(framework), context_(framework.context) {}

  /// Call it after any event. It looks only at the pods that are due, and those that may fit by now.
  void review(Decision& decision);
  /// Gives up the youngest claims that a smaller share no longer covers. They would be reclaimed as soon as
  /// they ran, while now their room can go to another queue at no cost.
  void release_beyond_share(const Queue& queue);

 private:
  /// Pods that are bound together: a gang that is starting, or one more pod or subgroup of a job.
  struct Nomination {
    std::vector<Pod*> pods;
    bool nodes_clear = false;  ///< By the sums, the pods in its way have gone.
    bool may_move = false;     ///< By the sums, there is room elsewhere for those of its pods that lack it.
    std::shared_ptr<RoomIndex> idle_room;
  };

  std::vector<Nomination> take_candidates(bool all);
  static std::vector<Nomination> nominations_of(const Holds::Pods& pods);
  void assess(Nomination& nomination) const;
  void bind_as_planned(std::span<const Nomination> nominations, Decision& decision);
  bool place_as_planned(const Nomination& nomination, std::span<const Allocation> planned,
                        Transaction& transaction, bool& met_limit);
  void bind_elsewhere(const Nomination& nomination, Decision& decision);
  bool intact(const Nomination& nomination) const;
  void give_up(const Nomination& nomination);
  void commit_bound(const std::vector<Pod*>& pods, Transaction& transaction, Decision& decision);

  Framework framework_;
  EngineContext& context_;
};

/// Makes held pods pending again.
void release_holds(const Framework& framework, std::span<Pod* const> pods);

}  // namespace scoria::host
