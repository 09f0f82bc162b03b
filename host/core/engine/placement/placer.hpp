#pragma once

#include "core/engine/placement/node_search.hpp"
#include "core/engine/state/transaction.hpp"

namespace scoria::host {

/// Why a pod could not be placed.
struct Miss {
  enum Kind : uint8_t { Hopeless, Quota, Nodes };

  Kind kind = Nodes;
  SharedWait wait;    ///< For Hopeless.
  QuotaAnswer quota;  ///< For Quota, with the charge that was refused.
  Resources charge;
};

/// Places one pod, as a trial: on the best node and cards whose charge is within the limits.
class Placer {
 public:
  Placer(Context& context, Shapes& shapes, Assessor& assessor, NodeSearch& search)
      : context_(context), shapes_(shapes), assessor_(assessor), search_(search) {}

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
  bool place_on(Pod& pod, Node& node, Transaction& transaction, const Holding* preferred = nullptr);

  /// After a failure, until the next call.
  const Miss& miss() const { return miss_; }
  /// The same in words. Ask before the books change.
  SharedWait explain_miss(Pod& pod);

  /// Why no change in the cluster could place this pod. Null if one could.
  SharedWait refusal_of(Pod& pod);

  /// The first objection of the quota plugins, if any.
  QuotaAnswer charge(const Pod& pod, Amounts amounts, bool wants_message = false) const;
  QuotaAnswer admit(const Job& job, bool wants_message = false) const;

  /// While set, every charge is within the limits.
  bool ignores_quota = false;

  /// Called just before place() puts a pod on a node.
  std::function<void(const Pod&)> on_choice;

 private:
  bool keeps_limits(const Pod& pod, const Node& node) const;
  bool within_quota(const Pod& pod, Amounts amounts);
  std::optional<Holding> choose_cards(Pod& pod, Node& node, const Holding* preferred);
  bool gather_proposals(const Pod& pod, const Node& node, uint32_t limit);
  std::optional<Holding> try_proposals(Pod& pod, Node& node, size_t choice);

  Context& context_;
  Shapes& shapes_;
  Assessor& assessor_;
  NodeSearch& search_;
  std::optional<const Domain*> scope_;
  Miss miss_;
  std::vector<std::vector<Proposal>> proposals_;  ///< For each chip of the shape. Empty on a plain node.
};

}  // namespace scoria::host
