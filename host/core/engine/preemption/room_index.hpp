// Counts how many pods of one footprint the nodes would hold, if all pods left that some rights cover. It
// looks only at the nodes that have changed, so a job that cannot fit is known at almost no cost.
#pragma once

#include "core/engine/gang/footprint.hpp"
#include "core/engine/placement/node_evaluator.hpp"
#include "core/engine/preemption/victim_units.hpp"

namespace scoria::host {

class RoomIndex {
 public:
  /// `wider` is null, or an index that has room wherever this one has.
  RoomIndex(EngineContext& context, NodeEvaluator& evaluator, Footprint footprint, EvictionRights rights,
            std::shared_ptr<RoomIndex> wider)
      : context_(context),
        evaluator_(evaluator),
        footprint_(std::move(footprint)),
        rights_(std::move(rights)),
        wider_(std::move(wider)) {}

  /// No more pods than this can be placed.
  int64_t copies() {
    count_up_to(std::numeric_limits<int64_t>::max());
    return total_;
  }
  /// It looks at no more nodes than it needs to.
  bool holds(int64_t pods) {
    count_up_to(pods);
    return total_ >= pods;
  }
  int64_t copies_in(std::span<const NodeIndex> nodes);
  /// These two go by the last call of copies().
  bool has_room_on(NodeIndex node) const { return copies_.contains(node); }
  size_t nodes_with_room() const { return copies_.size(); }

 private:
  void count_up_to(int64_t pods);
  int32_t count_on(const Node& node);
  bool may_leave(const Pod& pod) const;

  EngineContext& context_;
  NodeEvaluator& evaluator_;
  Footprint footprint_;
  EvictionRights rights_;
  std::shared_ptr<RoomIndex> wider_;
  VictimLog::Position position_;
  std::unordered_map<NodeIndex, int32_t> copies_;  ///< Most nodes have no room, and are left out.
  int64_t total_ = 0;
  std::vector<NodeIndex>
      uncounted_;  ///< These nodes have changed, and are left out of the two members above.
  std::vector<bool> is_uncounted_;
};

}  // namespace scoria::host
