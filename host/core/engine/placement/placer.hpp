#pragma once

#include "core/engine/placement/node_search.hpp"
#include "core/engine/state/transaction.hpp"

namespace scoria::host {

/// Why a pod could not be placed.
struct Miss {
  enum Kind : uint8_t { Hopeless, Quota, Nodes };

  Kind kind = Nodes;
  SharedPendingReason pending_reason;  ///< For Hopeless.
  QuotaStatus quota;                   ///< For Quota, with the charge that was refused.
  Resources charge;
};

/// Places one pod, as a trial: on the best node and cards whose charge is within the limits.
class Placer {
 public:
  Placer(EngineContext& context, Shapes& shapes, NodeEvaluator& evaluator, NodeSearch& search)
      : context_(context), shapes_(shapes), evaluator_(evaluator), search_(search) {}

  /// While it lives, pods go only to this domain, which the caller has found to keep their limits. Outside
  /// any scope, the plugin is asked about each node that a confined job's pod is about to take.
  class Scope {
   public:
    Scope(Placer& placer, const Domain* domain);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { placer_.scope_.reset(); }

   private:
    Placer& placer_;
  };

  /// That of the present scope.
  const Domain* domain() const { return scope_.value_or(nullptr); }

  /// The pod goes from Pending to Binding.
  bool place(Pod& pod, Transaction& transaction);

  /// The same on one node. It takes the cards of `preferred` if the backend offers them.
  bool place_on(Pod& pod, Node& node, Transaction& transaction, const Allocation* preferred = nullptr);

  /// After a failure, until the next call.
  const Miss& miss() const { return miss_; }
  /// The same in words. Ask before the books change.
  SharedPendingReason explain_miss(Pod& pod);

  /// Why no change in the cluster could place this pod. Null if one could.
  SharedPendingReason refusal_of(Pod& pod);

  /// The first objection of the quota plugins, if any.
  QuotaStatus charge(const Pod& pod, Amounts amounts, bool wants_message = false) const;
  QuotaStatus admit(const Job& job, bool wants_message = false) const;

  /// While set, every charge is within the limits.
  bool ignores_quota = false;

  /// Called just before place() puts a pod on a node.
  std::function<void(const Pod&)> on_choice;

 private:
  bool keeps_limits(const Pod& pod, const Node& node) const;
  bool within_quota(const Pod& pod, Amounts amounts);
  std::optional<Allocation> choose_cards(Pod& pod, Node& node, const Allocation* preferred);
  bool gather_proposals(const Pod& pod, const Node& node, uint32_t limit);
  std::optional<Allocation> try_proposals(Pod& pod, Node& node, size_t choice);

  EngineContext& context_;
  Shapes& shapes_;
  NodeEvaluator& evaluator_;
  NodeSearch& search_;
  std::optional<const Domain*> scope_;
  Miss miss_;
  std::vector<std::vector<Proposal>> proposals_;  ///< For each chip of the shape. Empty on a plain node.
};

}  // namespace scoria::host
