// Finds the cheapest victims that let one pod be placed, within a budget of steps.
#pragma once

#include "core/engine/placement/placer.hpp"
#include "core/engine/preemption/victims.hpp"

namespace scoria::host {

class VictimSearch {
 public:
  VictimSearch(EngineContext& context, Placer& placer, NodeEvaluator& evaluator, VictimSet& victims)
      : context_(context),
        placer_(placer),
        evaluator_(evaluator),
        victims_(victims),
        transaction_(victims.transaction()) {}

  /// Takes victims and places a pod that has just failed for this cause, or changes nothing.
  bool place(Pod& pod, PlacementStatus::Cause cause);

  /// Takes victims until `attempt` has no objection. Only those that relieve its last one are taken.
  bool relieve_quota(const std::function<QuotaStatus()>& attempt);

  /// Call when the placer's domain changes, and when victims have been put back.
  void forget_nodes() {
    local_.reset();
    emptiest_first_.clear();
  }

  bool out_of_budget() const { return out_of_budget_; }
  /// Whether there was any pod that the scope covers.
  bool saw_candidates() const { return saw_candidates_; }

 private:
  /// One way to make room: the pods to take from a node first.
  struct Option {
    Node* node = nullptr;  ///< Null stands for whichever node is best.
    std::vector<Pod*> pods;
    Cost cost;
  };

  /// How one option turned out.
  struct Outcome {
    bool placed = false;
    /// If it failed, the victim that could not be taken. Otherwise the last that took its whole gang along.
    Pod* doubtful = nullptr;
  };

  void search_anywhere(Pod& pod, std::optional<Option>& best);
  template <typename Source>
  void search_victims_nodes(Pod& pod, Source& candidates, std::optional<Option>& best);
  void search_emptiest_nodes(Pod& pod, std::optional<Option>& best);
  void search_node(Pod& pod, Node& node, std::optional<Option>& best);
  std::vector<Pod*> covered_pods(const Node& node);
  bool could_hold(const Shape& shape, const Node& node, std::span<Pod* const> leaving) const;
  std::optional<std::vector<Pod*>> fewest_leaving(const Shape& shape, const Node& node,
                                                  std::span<Pod* const> pods);
  Outcome consider(Pod& pod, Option option, std::optional<Option>& best);
  Outcome carry_out(Pod& pod, const Option& option);
  bool spend(size_t steps);

  EngineContext& context_;
  Placer& placer_;
  NodeEvaluator& evaluator_;
  VictimSet& victims_;
  Transaction& transaction_;
  int64_t steps_left_ = context_.settings.eviction_budget;
  bool out_of_budget_ = false;
  bool saw_candidates_ = false;

  // These members hold for the placer's present domain.
  std::optional<LocalCandidates> local_;
  std::vector<Node*> emptiest_first_;
};

}  // namespace scoria::host
