// The right of a queue that is within its share to take back what other queues have borrowed.
#pragma once

#include "core/engine/preemption/eviction_policy.hpp"

namespace scoria::host {

class ReclaimPolicy final : public EvictionPolicy {
 public:
  /// The claim rests on the share of `ancestor`, or with null on that of the claimant's own queue.
  ReclaimPolicy(EngineContext& context, const Queue* ancestor) : context_(context), ancestor_(ancestor) {}

  /// Whether the job may reclaim, while it is not known yet which resources it will lack.
  static ClaimStatus ask_before_search(EngineContext& context, const Job& job, Amounts claim);
  /// Whether some share would cover the claim if the job's queue gave up its jobs of lower priority.
  static bool preemption_could_earn(const EngineContext& context, const Job& job, Amounts claim);
  /// Whether a share has room for devices that the claim lacks, such as a model, and that a node may add to
  /// it.
  static bool devices_could_earn(const EngineContext& context, const Job& job, Amounts claim);

  std::optional<EvictionKind> kind() const override { return EvictionKind::Reclaim; }
  std::optional<VictimClass> least_class(const Pod& pod, ResourceMask lacking) const override;
  void sign(std::string& key) const override { key += 'r'; }
  std::optional<VictimClass> class_for(const Job& claimant, const Pod& pod,
                                       ResourceMask lacking) const override;
  std::optional<VictimClass> least_class_in(const Job& claimant, const Queue& queue) const override;
  std::optional<Shortlist> shortlist(const Job& claimant) const override;
  Permission permits(const Job& claimant, std::span<Pod* const> pods) const override;
  Ruling justify(const Framework& framework, const Proposed& plan) const override;
  std::string grounds(const Job& claimant, const Pod& victim) const override;

 private:
  /// The resources that a victim's queue has borrowed, and those of them that its whole branch has.
  struct Debt {
    ResourceMask own = 0;
    ResourceMask branch = 0;
  };
  /// A victim, and the resources that it is needed for.
  struct Need {
    const Victim* victim;
    ResourceMask resources;
  };
  /// By queue, what counts on top of the ledger's sums.
  using Extra = std::unordered_map<const Queue*, Resources>;

  Debt debt_of(const Queue& queue, Amounts charge, const Job& claimant, const Extra& extra = {}) const;
  Ruling check_claim(const Proposed& plan, ResourceMask contested, const Queue*& ancestor) const;
  bool owes(const Need& need, const Proposed& plan, const Queue* ancestor, const Extra& extra) const;
  static void count_again(const Victim& victim, const Transaction& transaction, Extra& extra);
  std::vector<const Victim*> beyond_excess(std::vector<Need> needs, const Proposed& plan,
                                           const Queue* ancestor) const;

  EngineContext& context_;
  const Queue* ancestor_;
};

}  // namespace scoria::host
