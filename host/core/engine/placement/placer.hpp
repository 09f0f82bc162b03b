// Places one pod, tentatively: on the best node and cards whose charge is within the limits.
#pragma once

#include "core/engine/placement/node_search.hpp"
#include "core/engine/state/transaction.hpp"

namespace scoria::host {

/// Whether one pod was placed. A failure has no words until Placer::explain() is asked for them.
struct PlacementStatus : Status {
  enum Cause : uint8_t { Hopeless, Quota, Nodes };

  Cause cause = Nodes;
  SharedPendingReason pending_reason;  ///< It is set for Hopeless only.
  QuotaStatus quota;                   ///< It is set for Quota only, with the charge that was refused.
  Resources charge;
  std::optional<Allocation> placement;  ///< It is set if the limit was asked about a node and its cards.
};

/// Keeps pods out of free room that is promised to others.
class PlacementGuard {
 public:
  PlacementGuard() = default;
  PlacementGuard(const PlacementGuard&) = delete;
  PlacementGuard& operator=(const PlacementGuard&) = delete;
  virtual ~PlacementGuard() = default;

  /// The search for one pod's node begins.
  virtual void begin_pod() = 0;
  virtual bool allows_node(const Pod& pod, const Node& node) = 0;
  /// It is asked once the cards are chosen.
  virtual bool allows_cards(Pod& pod, const Allocation& allocation) = 0;
  /// Counts the nodes that it has refused this pod, as in "2 reserved for pod a/b". It is empty for none.
  virtual std::string refusals() const = 0;
};

class Placer {
 public:
  Placer(EngineContext& context, Shapes& shapes, NodeEvaluator& evaluator, NodeSearch& search)
      : context_(context), shapes_(shapes), evaluator_(evaluator), search_(search) {}

  /// While it lives, pods go only to this domain, which the caller has found to keep their limits. Outside
  /// any scope, the plugin is asked about each node that a confined job's pod is about to take.
  class Scope {
   public:
    Scope(Placer& placer, const Domain* domain);
    /// Lifts the present scope, for the pods of another job.
    explicit Scope(Placer& placer) : placer_(placer) { placer.scope_.reset(); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { placer_.scope_ = outer_; }

   private:
    Placer& placer_;
    std::optional<const Domain*> outer_ = placer_.scope_;
  };

  /// The domain of the present scope, or null for all nodes.
  const Domain* domain() const { return scope_.value_or(nullptr); }

  /// Takes the pod from Pending to Binding on the best node.
  PlacementStatus place(Pod& pod, Transaction& transaction);
  /// Places the pod on this node, with the cards of `preferred` if the backend offers them.
  PlacementStatus place_on(Pod& pod, Node& node, Transaction& transaction,
                           const Allocation* preferred = nullptr);
  /// Each way in which the pod's cards could be chosen on this node now, the best first. None is taken.
  std::vector<Allocation> ways_on(Pod& pod, Node& node);
  /// Puts a failure into words. Call it before any other pod is placed or removed.
  SharedPendingReason explain(Pod& pod, const PlacementStatus& failure);

  /// The nodes whose own rules and room would take the pod, the best first. It must have its shape.
  std::vector<Node*> nodes_with_room(const Pod& pod) { return search_.ranked_locally(pod.shape); }
  /// The nodes that would take the pod if they were empty. It must have its shape.
  const std::vector<NodeIndex>& suitable_nodes(const Pod& pod) { return search_.suitable(pod.shape); }

  /// Fails if no change in the cluster could place this pod.
  SchedulingStatus check_placeable(Pod& pod);

  /// The first objection of the quota plugins, if any.
  QuotaStatus charge(const Pod& pod, Amounts amounts, bool wants_message = false,
                     const Allocation* placement = nullptr) const;
  QuotaStatus admit(const Job& job, bool wants_message = false) const;

  /// Returns a placer that heeds no limit and no guard, for a trial in the middle of one of this one's
  /// placements.
  Placer for_trial() const {
    Placer placer(context_, shapes_, evaluator_, search_);
    placer.ignores_quota = true;
    return placer;
  }

  PlacementGuard* guard = nullptr;
  /// While set, every charge is within the limits.
  bool ignores_quota = false;

  /// place() calls this just before it puts a pod on a node.
  std::function<void(const Pod&)> on_choice;

 private:
  bool keeps_limits(const Pod& pod, const Node& node) const;
  size_t count_choices() const;
  std::vector<Node*> in_order_of_trial(const Pod& pod);
  // Where one of these rejects a node or its cards, it records the cause in `status`. The last cause counts.
  bool take_best_node(Pod& pod, Transaction& transaction, PlacementStatus& status);
  bool allows(Pod& pod, const Node& node, PlacementStatus& status);
  bool within_quota(const Pod& pod, Amounts amounts, PlacementStatus& status,
                    const Allocation* placement = nullptr) const;
  std::optional<Allocation> choose_cards(Pod& pod, Node& node, const Allocation* preferred,
                                         PlacementStatus& status);
  bool gather_proposals(const Pod& pod, const Node& node, uint32_t limit, PlacementStatus& status);
  std::optional<Allocation> try_proposals(Pod& pod, Node& node, size_t choice, PlacementStatus& status);

  EngineContext& context_;
  Shapes& shapes_;
  NodeEvaluator& evaluator_;
  NodeSearch& search_;
  std::optional<const Domain*> scope_;
  std::vector<std::vector<Proposal>> proposals_;  ///< Each chip has a list, except on a plain node.
};

}  // namespace scoria::host
