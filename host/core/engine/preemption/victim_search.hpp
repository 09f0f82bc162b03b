// Finds the least harmful victims that let one pod be placed.
#pragma once

#include "core/engine/gang/placement_run.hpp"
#include "core/engine/preemption/limit_relief.hpp"
#include "core/engine/preemption/node_indexes.hpp"

namespace scoria::host {

class VictimSearch {
 public:
  VictimSearch(const Framework& framework, VictimSet& victims, SearchBudget& budget)
      : framework_(framework), victims_(victims), budget_(budget), transaction_(victims.transaction()) {}

  /// Takes victims and places a pod that has just failed for this cause, or changes nothing.
  bool place(Pod& pod, PlacementStatus::Cause cause);

  /// Takes victims until `attempt` has no objection. Only those that relieve its last one are taken.
  bool relieve_limits(const std::function<QuotaStatus()>& attempt);

  /// Call it when victims have been put back.
  void forget_failures() { failed_.clear(); }

 private:
  /// One way to make room. Without a node, only limits are relieved and the pod takes the best node.
  struct Option {
    Node* node = nullptr;
    Cover cover;
  };

  /// How one option turned out.
  struct Outcome {
    bool placed = false;
    const Pod* refused = nullptr;  ///< The victim that could not be taken, if that was why it failed.
    bool refused_for_now = false;
  };

  /// A victim that is protected for a time, and how many higher pods of its queue were to go with it.
  struct Protected {
    const Pod* pod;
    int32_t higher_pods;
  };

  void search_lingering(Pod& pod, const Footprint& footprint);
  void search_cluster(Pod& pod, HarmIndex& index);
  /// No victim on these nodes is of a tier below `least`. With a shortlist, other nodes are passed over.
  template <typename Entries>
  void search_nodes(Pod& pod, const Footprint& footprint, const Entries& entries,
                    VictimClass::Tier least = VictimClass::Nobody, const Shortlist* shortlist = nullptr);
  bool takes_sole_victim(Pod& pod, Node& node, const HarmIndex::Entry& entry);
  bool search_node(Pod& pod, const Footprint& footprint, Node& node, const Harm& floor);
  Outcome try_covers(Pod& pod, const Footprint& footprint, Node& node, std::vector<Protected>& waits);
  bool leave_out_refused(const Outcome& outcome, std::vector<VictimUnit>& units,
                         std::vector<Protected>& waits) const;
  std::optional<Cover> cover_by_trial(const Shape& shape, const Node& node,
                                      std::span<const VictimUnit> units);
  Outcome carry_out(Pod& pod, const Option& option);
  void keep_if_better(Transaction::Mark start, const Harm& floor);

  Framework framework_;
  VictimSet& victims_;
  SearchBudget& budget_;
  Transaction& transaction_;

  Option tried_;  ///< The last option that was carried out.
  std::optional<Option> best_;
  bool settled_ = false;  ///< The best option stands in the transaction, since none can be better.
  std::unordered_set<NodeIndex> failed_;  ///< These nodes have failed for pods of `failed_shape_`.
  std::shared_ptr<Shape> failed_shape_;
};

}  // namespace scoria::host
