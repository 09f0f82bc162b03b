// Works out when room for pods of one footprint comes free on each node, by the sums and the pods' ends.
#pragma once

#include "core/engine/gang/footprint.hpp"
#include "core/engine/placement/node_evaluator.hpp"

namespace scoria::host {

struct PodEnd {
  Millis time;
  bool is_certain = false;  ///< A time limit or a deletion sets it, and no estimate.
};

/// Returns nothing for a pod that cannot be counted on to leave at all.
std::optional<PodEnd> end_of(const EngineContext& context, const Pod& pod);

/// Whether the pod runs in room that this job has reserved, and can be evicted for it.
bool borrows_from(const Pod& pod, const Job& holder);

/// How long the holder waits for this pod, which must have an end.
Wait wait_for(const EngineContext& context, const Pod& pod, const Job* holder);

/// Some pods of a node leave, and more pods of the footprint fit there.
struct Opening {
  /// Lower is taken first. Of pods whose end is unknown, the young tend to end sooner.
  auto order() const { return std::tie(free_at, wait.accelerators, borrowed, is_new, age, node); }
  bool operator<(const Opening& other) const { return order() < other.order(); }

  Millis free_at = 0;  ///< Unlike the wait, it counts the time that borrowers take to leave.
  Wait wait;
  Quantity borrowed;
  bool is_new = true;  ///< The node is not reserved for the job yet.
  Millis age = std::numeric_limits<Millis>::min();
  NodeIndex node = 0;
  int32_t copies = 0;
  std::vector<Pod*> pods;
};

/// Orders the nodes by their first opening. It looks only at those that have changed. Time only makes ends
/// later, so no node's true opening comes before its entry.
class OpeningIndex {
 public:
  OpeningIndex(EngineContext& context, NodeEvaluator& evaluator, Footprint footprint)
      : context_(context), evaluator_(evaluator), footprint_(std::move(footprint)) {}

  /// The entries list no pods. The result does not change until the next call.
  const std::set<Opening>& entries();
  /// Lists the node's openings in their order, until they hold so many pods. The holder may be null.
  std::vector<Opening> openings_on(const Node& node, const Job* holder, int32_t copies) const;

 private:
  struct Leaver;
  std::vector<Leaver> leavers_on(const Node& node, const Job* holder) const;
  std::optional<Reason> verdict_on(const Node& node) const;

  EngineContext& context_;
  NodeEvaluator& evaluator_;
  Footprint footprint_;
  NodeLog::Position position_ = 0;
  std::set<Opening> entries_;
  std::unordered_map<NodeIndex, std::set<Opening>::iterator> by_node_;
};

}  // namespace scoria::host
