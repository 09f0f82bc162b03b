// Puts every rule and score to a batch of nodes. It remembers nothing.
#pragma once

#include <numeric>

#include "core/engine/placement/device_ranker.hpp"

namespace scoria::host {

/// Nodes on their way through one shape's rules.
struct Evaluation {
  struct Refused {
    NodeIndex node;
    Reason reason;
  };

  std::vector<NodeIndex> nodes;  ///< The nodes that no rule has refused yet.
  std::vector<int64_t> scores;   ///< The scores of `nodes`.
  std::vector<Refused> refused;
  bool as_if_empty = false;  ///< What an eviction could change refuses no node.
  /// It is told each plugin's scores, for the nodes that are then in the evaluation.
  std::function<void(const ShapedHook&, std::span<const int32_t>)> on_scores;

  void clear() {
    nodes.clear();
    scores.clear();
    refused.clear();
  }
  /// Starts afresh with the domain's nodes, or else with every slot.
  void start(size_t slots, const Domain* domain = nullptr) {
    clear();
    nodes.resize(slots);
    std::iota(nodes.begin(), nodes.end(), 0);
    if (domain != nullptr) nodes = domain->nodes;
  }
};

class NodeEvaluator {
 public:
  /// The reason for a slot that has no node.
  static constexpr Reason no_node = 0xFFFF;

  explicit NodeEvaluator(EngineContext& context);

  /// Applies what depends on each node alone. Rules that no eviction can satisfy come first.
  void evaluate_local(const Shape& shape, Evaluation& evaluation, bool with_scores = true);
  /// Applies the rules and scores that depend on other nodes too. Call it after evaluate_local().
  void evaluate_volatile(const Shape& shape, Evaluation& evaluation, bool with_scores = true);

  /// Returns 0 if the node would take such a pod now.
  Reason verdict(const Shape& shape, NodeIndex node);
  /// The same by the rules that depend on the node alone.
  Reason local_verdict(const Shape& shape, NodeIndex node);

  /// For each node index, whether its rules and cards would suit such a pod if it were empty.
  void find_suitable(const Shape& shape, std::span<uint8_t> suitable);

  DeviceRanker& ranker() { return ranker_; }

  bool eviction_helps(Reason reason) const;
  std::string words(const Shape& shape, Reason reason) const;

  /// The request's entry that the node has too little of, if that is the reason.
  static std::optional<Amount> shortage(const Shape& shape, Reason reason);

 private:
  void check_nodes(Evaluation& evaluation);
  void check_predicates(const Shape& shape, Evaluation& evaluation, bool volatile_ones);
  void check_inventories(const Shape::ChipUse& use, Evaluation& evaluation);
  void check_resources(const Shape& shape, Evaluation& evaluation);
  void fit_cards(const Shape& shape, const Shape::ChipUse& use, Evaluation& evaluation);
  void add_scores(const Shape& shape, Evaluation& evaluation, bool volatile_ones);
  void add_ranks(const Shape& shape, Evaluation& evaluation, bool volatile_ones);
  void add_weighted(const ShapedHook& hook, Evaluation& evaluation);
  void blame(const Status& status, const Hook& hook);
  void compact(Evaluation& evaluation);

  /// The host's own reasons about one chip.
  struct ChipReasons {
    Reason none;
    Reason unreadable;
    Reason plain;
    Reason closed;
  };

  EngineContext& context_;
  DeviceRanker ranker_{context_};
  std::vector<ChipReasons> chip_reasons_;
  /// By chip and node: what check_inventories() has just found, for fit_cards().
  std::vector<std::vector<const scoria_inventory*>> checked_inventories_;
  std::vector<Reason> reasons_;
  std::vector<int32_t> scores_;
  std::vector<const scoria_inventory*> inventories_;
  std::vector<size_t> answer_of_;  ///< Each node has the position in `inventories_` that answers for it.
  Evaluation single_;
};

}  // namespace scoria::host
