// Finds the best of all nodes for a shape, while looking only at those that changed since it last did.
#pragma once

#include <list>

#include "core/engine/placement/max_tree.hpp"
#include "core/engine/placement/node_evaluator.hpp"

namespace scoria::host {

/// How many nodes were refused for each reason.
class ReasonCounts {
 public:
  void add(Reason reason, int change);

  /// The commonest first.
  std::vector<std::pair<int, std::string>> in_words(const NodeEvaluator& evaluator, const Shape& shape) const;

  bool more_nodes_help(const ReasonTable& reasons) const {
    return std::ranges::none_of(counts_, [&](auto entry) { return reasons.holds_for_any_node(entry.first); });
  }

 private:
  std::vector<std::pair<Reason, int>> counts_;
};

/// One shape's local verdict and score for every node, as of a position in the node log.
struct NodeCache {
  std::weak_ptr<Shape> shape;
  std::list<NodeCache>::iterator place;
  NodeLog::Position position = 0;
  std::vector<Reason> verdicts;
  MaxTree ranks;
  ReasonCounts refusals;
  SharedPendingReason summary;
};

class NodeSearch {
 public:
  NodeSearch(EngineContext& context, NodeEvaluator& evaluator) : context_(context), evaluator_(evaluator) {}

  /// Of equal nodes, the one with the lowest index wins.
  Node* best(const std::shared_ptr<Shape>& shape, const Domain* domain);

  /// Every node that fits, best first.
  std::vector<Node*> ranked(const std::shared_ptr<Shape>& shape, const Domain* domain);

  /// The same by the rules that depend on the node alone.
  std::vector<Node*> ranked_locally(const std::shared_ptr<Shape>& shape);

  /// The nodes that would take the shape if they were empty. The list lasts until the next call of any
  /// function.
  const std::vector<NodeIndex>& suitable(const std::shared_ptr<Shape>& shape);

  void forget_scores() {
    for (NodeCache& cache : caches_) cache.position = 0;
  }

  /// Why no node fits.
  SharedPendingReason summary(const std::shared_ptr<Shape>& shape, const Domain* domain);

 private:
  bool cached_in_full(const Shape& shape) const { return !context_.settings.slow && !shape.is_volatile; }
  NodeCache& fresh_cache(const std::shared_ptr<Shape>& shape);
  NodeCache& claim_cache(const std::shared_ptr<Shape>& shape);
  void store(NodeCache& cache, bool wholesale);
  void survey_locally(const std::shared_ptr<Shape>& shape, const Domain* domain);
  void survey(const std::shared_ptr<Shape>& shape, const Domain* domain);
  std::vector<Node*> rank_batch();
  SharedPendingReason describe(const Shape& shape, const ReasonCounts& refusals, size_t nodes,
                               WakeOn cured_by) const;

  EngineContext& context_;
  NodeEvaluator& evaluator_;
  std::list<NodeCache> caches_;  ///< The most recently used first.
  Evaluation batch_;
  size_t local_refusals_ = 0;  ///< The later refusals in `batch_` are those of volatile filters.
};

}  // namespace scoria::host
