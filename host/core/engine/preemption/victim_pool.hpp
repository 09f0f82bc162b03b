// Gathers the units among which a plan is judged whole, into a CoverSearch.
#pragma once

#include "core/engine/preemption/limit_relief.hpp"
#include "core/engine/preemption/node_indexes.hpp"
#include "core/engine/preemption/preemption_plan.hpp"

namespace scoria::host {

class VictimPool {
 public:
  /// In a cluster of at most this many nodes, all of them are in the pool.
  static constexpr size_t small_cluster = 16;

  /// `best` is the plan to beat, or null. `domain` has the nodes that it kept to, if its job is confined.
  VictimPool(const Framework& framework, VictimSet& victims, const PodSet& pod_set,
             const PreemptionPlan* best, std::span<const NodeIndex> domain);

  /// Removes the pods that leave soon from the pool's nodes, and fills the search.
  CoverSearch::Goal fill(CoverSearch& search, SearchBudget& budget);

  /// Whether no unit that could be of use was left out.
  bool complete() const { return complete_; }
  const std::vector<VictimUnit>& units() const { return units_; }

 private:
  void choose_nodes(std::span<const NodeIndex> domain);
  void choose_by_harm();
  int64_t measure_limit();
  void add_relief(SearchBudget& budget);
  void find_nodes_of_use();
  void add(const VictimUnit& unit);
  std::optional<uint32_t> room_of(const Node& node, CoverSearch& search);

  Framework framework_;
  VictimSet& victims_;
  const PodSet& pod_set_;
  const PreemptionPlan* best_;
  Footprint footprint_;
  std::set<NodeIndex> nodes_;
  std::set<NodeIndex> of_use_;  ///< The nodes of the pool's units that could hold a pod.
  bool complete_ = false;
  QuotaStatus objection_;
  std::vector<VictimUnit> units_;
  std::set<std::tuple<const void*, VictimUnit::Extent, uint32_t>> listed_;
  std::unordered_map<NodeIndex, uint32_t> rooms_;
};

}  // namespace scoria::host
