// Which nodes can serve a pod's claims, and how well.
#pragma once

#include "needs.hpp"

namespace scoria::dra {

class Filter {
 public:
  explicit Filter(World& world) : world_(world) {}

  void run(const Claimant& pod, std::span<const uint32_t> nodes, std::span<Reason> reasons);

  /// Refuses the nodes that have passed run(), but have no room for what the devices take of them.
  void check_node_costs(const Claimant& pod, const NodeCosts& costs, Amounts request,
                        std::span<const uint32_t> nodes, std::span<Reason> reasons);

  /// For a plain demand. Each answer depends on its node alone, so no search draws on the reserve.
  void run_plain(const Demand& demand, std::span<const uint32_t> nodes, std::span<Reason> reasons);

  /// It is for nodes that have passed run(), whose searches it uses again or repeats.
  void score(const Claimant& pod, std::span<const uint32_t> nodes, std::span<int32_t> scores);

  /// Call when a class has changed.
  void forget_verdicts() { last_demand_.clear(); }

 private:
  /// These two return what rules out every node, if they meet it.
  std::optional<Miss> judge_in_place(const Needs& needs, std::span<const uint32_t> nodes,
                                     std::span<Reason> reasons);
  std::optional<Miss> judge_moving(const Needs& needs, std::span<const uint32_t> nodes,
                                   std::span<Reason> reasons);

  /// Leaves the verdict in the stock, unless it returns what rules out every node.
  std::optional<Miss> judge_stock(const Demand& demand, uint64_t number, Stock& stock, int allowed_steps);

  /// The number is 0 for a demand that no stock remembers.
  int32_t score_on(const Node& node, const Demand& demand, uint64_t number);

  uint64_t number_of(const Demand& demand);
  Reason code_of(const Miss& miss) const;

  World& world_;
  std::string last_demand_;
  uint64_t demands_ = 0;
};

}  // namespace scoria::dra
