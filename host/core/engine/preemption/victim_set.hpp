// The pods that one plan has taken so far. Taking them removes them in the plan's transaction.
#pragma once

#include "core/engine/preemption/victim_units.hpp"

namespace scoria::host {

class VictimSet {
 public:
  VictimSet(EngineContext& context, const Job& claimant, const EvictionRights& rights,
            Transaction& transaction)
      : context_(context), claimant_(claimant), rights_(rights), transaction_(transaction) {}

  const Job& claimant() const { return claimant_; }
  const EvictionRights& rights() const { return rights_; }
  const VictimUnits& units() const { return units_; }
  Transaction& transaction() const { return transaction_; }
  std::vector<Victim>& victims() { return victims_; }

  /// Removes the unit, or as much more of its job as has to go with it by now, unless that is forbidden.
  Permission take(const VictimUnit& unit);
  /// Asks the policy and the guards about the unit as it is, and removes nothing.
  bool may_take(const VictimUnit& unit);

  // These remove pods that nobody needs to evict.
  void await_leaving_pods(const Node& node);
  /// Returns whether there were any.
  bool await_all_leaving_pods();

  /// The pod is protected only for a time, so the plan waits for that rather than take higher pods beside it.
  /// It returns false if the pod is not worth waiting for.
  bool forbid_chain_from(const Pod& pod);
  bool waits_for_protection() const { return !highest_priorities_.empty(); }
  static int32_t priority_of(const Pod& pod) { return std::max(pod.priority, pod.job->priority); }

  /// Puts the victims since the mark to their policies, for these nominees.
  Ruling justify(const Framework& framework, Transaction::Mark since, std::span<Pod* const> nominees);

  /// Whether a policy has ever found them unjustified. That turns on what is short, and so on other pods.
  bool was_overruled() const { return overruled_; }

  void undo_to(Transaction::Mark mark);
  Harm harm_since(Transaction::Mark mark) const;
  std::span<const Victim> taken_since(Transaction::Mark mark) const;

  /// How many accelerators the plan may stop, and how many it may without being out of proportion.
  int64_t most_accelerators = any_accelerators;
  int64_t proportionate_accelerators = any_accelerators;
  int64_t accelerators_left() const;
  ResourceMask limits_met = 0;
  Resources claim;  ///< What the pods that the plan places are likely to be charged.

 private:
  std::vector<Pod*> pods_of(const VictimUnit& unit) const;
  bool is_spoken_for(const Pod& pod);
  bool is_spare_subgroup(std::span<Pod* const> pods);
  Permission ask(const EvictionPolicy& policy, std::span<Pod* const> pods, bool whole_gang);
  void await(Pod& pod, const Harm& harm = {});
  void record(const Victim& victim);

  EngineContext& context_;
  const Job& claimant_;
  const EvictionRights& rights_;
  Transaction& transaction_;
  VictimUnits units_{context_, rights_, &claimant_};
  std::vector<Victim> victims_;
  int64_t accelerators_ = 0;
  bool overruled_ = false;
  std::map<std::pair<const Queue*, int32_t>, bool> spoken_for_;
  std::map<bool, Quantity>
      wanted_;  ///< It takes a pass over all jobs. The key says whether the plan preempts.
  std::unordered_map<const Queue*, int32_t> highest_priorities_;  ///< Higher pods would start a chain.
};

}  // namespace scoria::host
