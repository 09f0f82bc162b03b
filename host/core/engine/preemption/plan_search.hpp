// Looks for the least harmful plan under one set of rights. It places the pods one by one, each with its own
// cheapest victims, and then judges the plan whole. All of it is tentative, and is undone when it ends.
#pragma once

#include "core/engine/preemption/preemption_plan.hpp"
#include "core/engine/preemption/victim_search.hpp"

namespace scoria::host {

class PlanSearch final : PlacementRun {
 public:
  /// The rights must outlive any plan that is found.
  PlanSearch(const Framework& framework, const Job& job, const EvictionRights& rights, SearchBudget& budget);

  /// Whether the limits would have no objection if the job took what it has the right to.
  bool passes(const std::function<QuotaStatus()>& ask) { return search_.relieve_limits(ask); }

  /// Call it at most once.
  std::optional<PreemptionPlan> find(const PodSet& pod_set, int64_t most_accelerators = any_accelerators);

  /// After a failure: whether another job's placement could make the search go another way.
  bool depends_on_order() const { return depends_on_order_ || victims_.was_overruled(); }
  bool waits_for_protection() const { return victims_.waits_for_protection(); }

 private:
  FillStatus place(Pod& pod) override;
  void undo_to(Transaction::Mark mark) override;
  Harm harm_since(Transaction::Mark mark) const override { return victims_.harm_since(mark); }
  std::vector<std::optional<Harm>> estimate(const PodSet& pod_set, std::span<const Domain> domains) override;

  bool make_room(Pod& pod, PlacementStatus::Cause cause);
  std::optional<PreemptionPlan> finish();
  void spare_victims();
  bool spare(const Victim& victim, RoomIndex& idle, std::unordered_set<const Node*>& immovable);
  bool place_again(std::span<Pod* const> pods, const std::unordered_set<const Node*>& crowded);
  void refine(const PodSet& pod_set, std::optional<PreemptionPlan>& best);
  bool fits_without(const PodSet& pod_set, std::span<const VictimUnit> units);
  CoverSearch::Verdict judge(const PodSet& pod_set, std::span<const VictimUnit> units,
                             std::optional<PreemptionPlan>& best);

  const Job& job_;
  SearchBudget& budget_;
  Ledger::WithoutLeavingPods without_leaving_;
  Transaction transaction_;
  VictimSet victims_;
  VictimSearch search_;
  std::span<Pod* const> pods_;
  std::vector<Pod*> nominees_;
  bool depends_on_order_ = false;
  std::vector<NodeIndex> domain_;       ///< The last search kept to these nodes, unless there are none.
  std::vector<const Shape*> hopeless_;  ///< No room was found there for pods of these shapes.
};

}  // namespace scoria::host
