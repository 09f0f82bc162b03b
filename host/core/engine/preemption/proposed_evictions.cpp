#include "core/engine/preemption/proposed_evictions.hpp"

#include "core/engine/preemption/eviction_check.hpp"

namespace scoria::host {

void ProposedEvictions::review(Decision& decision) {
  constexpr Millis minute = 60'000;
  EngineContext& context = framework_.context;
  for (const Hooks::ProposedEviction& proposal : std::exchange(context.hooks.proposed_evictions, {})) {
    while (!times_.empty() && times_.front() + minute <= context.now()) times_.pop_front();
    if (!context.settings.actions.evicts() || std::ssize(times_) >= context.settings.proposals_per_minute)
      return;
    Pod* pod = find_in(context.cluster.pods, proposal.uid);
    if (pod == nullptr || pod->job == nullptr || pod->state() != PodState::Bound) continue;
    const std::vector<Pod*> pods = with_its_gang(context, *pod);
    if (may_evict(context, *pod->job, pods, EvictionKind::Proposal) != Permission::Yes) continue;
    evict_pods(framework_, pods, EvictionKind::Proposal, concat(proposal.plugin, ": ", proposal.reason),
               decision);
    times_.push_back(context.now());
  }
}

}  // namespace scoria::host
