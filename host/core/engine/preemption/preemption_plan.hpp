// Fixes a preemptor's nodes and cards and all its victims, before anyone is evicted. It is all tentative
// until commit().
#pragma once

#include "core/engine/gang/placement_run.hpp"
#include "core/engine/preemption/victim_search.hpp"

namespace scoria::host {

class PreemptionPlan final : PlacementRun {
 public:
  PreemptionPlan(const Framework& framework, Job& job, const EvictionScope& scope);

  /// Whether the limits would have no objection if the job took what it has the right to.
  bool passes(const std::function<QuotaStatus()>& ask);

  /// Returns false if the gang could not be placed even once all other pods of this scheduler had ended.
  static bool might_fit_idle_nodes(const Framework& framework, Job& job);

  /// Places the pods that would make the job whole.
  bool place_gang();
  /// Places one more pod of a job that is whole, or the subgroup that it cannot start without.
  bool place_one(Pod& pod);

  /// Evicts the victims, unless the scope is reserve-only, and holds the preemptor's room.
  void commit(Decision& decision);

  /// After a failure: whether the plan was good, but took the queue beyond its share.
  bool exceeded_share() const { return exceeded_share_; }
  /// After a failure, returns any words to add to the pending reason.
  std::string_view remark() const;

 private:
  FillStatus place(Pod& pod) override;
  void undo_to(Transaction::Mark mark) override;
  Cost cost_since(Transaction::Mark mark) const override {
    return victims_.cost_since(victims_.mark_at(mark));
  }

  void remove_leaving_pods();
  bool make_room(Pod& pod, PlacementStatus::Cause cause);
  void forget_searches();
  bool finish();
  void spare_victims();
  bool place_again(std::span<Pod* const> pods);
  std::vector<Pod*> nominees_affected_by(const VictimSet::Unit& unit) const;
  bool within_share();
  std::string eviction_reason(const Pod& victim) const;

  Job& job_;
  Transaction transaction_;
  VictimSet victims_;
  VictimSearch search_;
  Transaction::Mark leaving_end_ = 0;  ///< The log opens with the pods that are in the way for now only.
  std::vector<Pod*> nominees_;
  bool exceeded_share_ = false;
  std::vector<NodeIndex> searched_;     ///< The domain of the last search, which what is remembered is about.
  std::vector<const Shape*> hopeless_;  ///< The shapes of the pods for which no room was found.
};

/// Whether a terminating pod is still expected to leave.
bool expected_to_leave(const EngineContext& context, const Pod& pod);

/// Tentatively frees the room that is set aside for starving jobs which this one outranks. False if there is
/// none.
bool remove_outranked_reservations(const EngineContext& context, const EvictionScope& scope,
                                   Transaction& transaction);

}  // namespace scoria::host
