// Orders the nodes by the least harm that would make room for one more pod of a shape. It looks only at the
// nodes that have changed, so a search for victims can begin with the best of all.
#pragma once

#include "core/engine/placement/node_evaluator.hpp"
#include "core/engine/preemption/node_cover.hpp"

namespace scoria::host {

class HarmIndex {
 public:
  struct Entry {
    Harm harm;  ///< Shares and guards, which the index does not ask, can only raise it.
    NodeIndex node;
    Pod* sole = nullptr;  ///< If one unit is all that goes, this is one of its pods.
    uint64_t gang = 0;    ///< If that unit is a whole job, this is the job's id.

    bool operator<(const Entry& other) const {
      return std::tie(harm, node) < std::tie(other.harm, other.node);
    }
  };

  HarmIndex(EngineContext& context, NodeEvaluator& evaluator, NodeCover& cover, Footprint footprint,
            EvictionRights rights, int64_t most_accelerators)
      : context_(context),
        evaluator_(evaluator),
        cover_(cover),
        footprint_(std::move(footprint)),
        rights_(std::move(rights)),
        most_accelerators_(most_accelerators) {}

  const Footprint& footprint() const { return footprint_; }

  /// The nodes where the pod needs others to leave. The result does not change until the next call.
  const std::set<Entry>& entries();
  /// The same for some nodes, in order.
  std::vector<Entry> entries_in(std::span<const NodeIndex> nodes);

 private:
  std::optional<Entry> entry_for(const Node& node);

  EngineContext& context_;
  NodeEvaluator& evaluator_;
  NodeCover& cover_;
  Footprint footprint_;
  EvictionRights rights_;
  int64_t most_accelerators_;
  VictimLog::Position position_;
  std::set<Entry> entries_;
  std::unordered_map<NodeIndex, std::set<Entry>::iterator> by_node_;
  std::vector<VictimUnit> units_;
};

}  // namespace scoria::host
