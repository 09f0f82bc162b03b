#include "core/engine/preemption/preemption_plan.hpp"

namespace scoria::host {
namespace {

/// A claimant does not settle on pods that linger. It plans again after a while, in case it has a better way.
Millis hold_ends(const EngineContext& context, const PreemptionPlan& plan) {
  Millis last_leaves = context.now();
  const auto await = [&](const Pod& pod) {
    if (pod.allocation.leaves_soon) last_leaves = std::max(last_leaves, pod.leaves_by);
  };
  for (const PreemptionPlan::Removal& removal : plan.removals) await(*removal.pod);
  if (plan.awaits_quota) {
    for (const Pod* pod : context.terminating) await(*pod);
  }
  // A lingering pod is planned on again at the end of the hold, so that must lie ahead.
  const Millis patience = std::max<Millis>(context.settings.hold_timeout, plan.harm.lingers ? 10'000 : 0);
  return Wakeups::whole_second_from((Quantity(last_leaves) + Quantity(patience)).units());
}

}  // namespace

int64_t PreemptionPlan::proportionate_accelerators(const ResourceTable& resources) const {
  Quantity needed;
  for (const auto& [pod, allocation] : nominees)
    needed += Harm::accelerators_of(*pod, allocation.charge, resources);
  return (needed * proportionate_factor).units();
}

bool PreemptionPlan::is_better_than(const PreemptionPlan& other, const ResourceTable& resources) const {
  const auto order = [&](const PreemptionPlan& plan) {
    return std::tuple(plan.harm.lingers, plan.harm.accelerators > plan.proportionate_accelerators(resources),
                      plan.harm);
  };
  return order(*this) < order(other);
}

bool PreemptionPlan::is_mixed() const {
  const auto has = [this](EvictionKind kind) {
    return std::ranges::any_of(removals, [kind](const Removal& each) {
      return each.policy != nullptr && each.policy->kind() == kind;
    });
  };
  return has(EvictionKind::Preemption) && has(EvictionKind::Reclaim);
}

void PreemptionPlan::commit(const Framework& framework, Decision& decision) const {
  EngineContext& context = framework.context;
  const Pod& first = *nominees.front().first;
  const Job& job = *first.job;
  Transaction transaction(context.ledger);
  std::unordered_map<const Pod*, const EvictionPolicy*> policies;
  for (const auto [pod, policy] : removals) {
    if (policy == nullptr) continue;
    EngineContext::evict(*pod, transaction);
    policies.emplace(pod, policy);
    if (policy->kind() == EvictionKind::Reclaim) context.lending.note_reclaim(*pod->job);
  }
  if (is_mixed()) context.lending.note_mixed_plan(job);
  for (auto [pod, allocation] : nominees) {
    allocation.state = PodState::Held;
    transaction.set(*pod, std::move(allocation));
  }
  framework.committer.commit(transaction, decision, [&](const Pod& victim) {
    const EvictionPolicy& policy = *policies.at(&victim);
    const std::string claimant =
        job.group ? concat("PodGroup ", job.full_name()) : concat("pod ", first.full_name());
    return std::pair(*policy.kind(), concat(claimant, ": ", policy.grounds(job, victim)));
  });

  const Millis until = hold_ends(context, *this);
  for (const auto& [pod, allocation] : nominees) {
    pod->nominated = true;
    pod->claims_share = within_share && harm.highest.tier != VictimClass::OwnQueue;
    pod->held_until = until;
    context.wakeups.wake_at(until, *pod);
    context.holds.mark_due(*pod);  // It may need no victim to leave at all.
    context.report(*pod);
    context.set_pending_reason(
        *pod,
        make_pending_reason(PendingCause::Eviction, concat("room is held on node ", allocation.node->name,
                                                           " until the pods in its way have gone")));
  }
}

}  // namespace scoria::host
