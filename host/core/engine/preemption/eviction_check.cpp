#include "core/engine/preemption/eviction_check.hpp"

namespace scoria::host {
namespace {

/// Against outsiders, what counts is the setting of the victim's branch, so a team cannot shield itself.
Millis min_run_time_against(const Queue& victims, const Queue& claimants) {
  const Queue* queue = &victims;
  while (queue->parent != nullptr && !claimants.within(*queue) && !claimants.within(*queue->parent))
    queue = queue->parent;
  while (queue != nullptr && !queue->object.min_run_time) queue = queue->parent;
  return queue != nullptr ? *queue->object.min_run_time : 0;
}

/// A gang's time counts from when its first members started, so a replaced pod does not start it again.
Millis protected_until(const Job& claimant, std::span<Pod* const> pods, bool whole_gang) {
  const Job& job = *pods.front()->job;
  const Millis least = min_run_time_against(*job.queue, *claimant.queue);
  if (least == 0 || (job.declares_minimum && !whole_gang)) return 0;
  const auto scheduled = [](const Pod* pod) { return pod->view.scheduled; };
  return scheduled(std::ranges::min(pods, {}, scheduled)) + least;
}

}  // namespace

Permission ask_guards(EngineContext& context, const Job& claimant, std::span<Pod* const> pods,
                      bool whole_gang, EvictionKind kind) {
  Permission permission = Permission::Yes;
  const bool heeds_run_time =
      kind != EvictionKind::Borrower && kind != EvictionKind::Maintenance && kind != EvictionKind::Rollback;
  if (const Millis until = heeds_run_time ? protected_until(claimant, pods, whole_gang) : 0;
      until > context.now()) {
    context.wakeups.wake_all_at(until);
    permission = Permission::Later;
  }
  for (const auto& guard : context.hooks.victims) {
    const uint64_t retries = context.hooks.retries_asked;
    if (guard->permit(claimant, pods, whole_gang, kind).ok()) continue;
    if (context.hooks.retries_asked == retries) return Permission::No;
    permission = Permission::Later;
  }
  return permission;
}

Permission may_evict(EngineContext& context, const Job& claimant, std::span<Pod* const> pods,
                     EvictionKind kind) {
  if (!std::ranges::all_of(pods, [](const Pod* pod) { return is_preemptable(*pod); })) return Permission::No;
  return ask_guards(context, claimant, pods, std::ssize(pods) >= pods.front()->job->placed(), kind);
}

bool can_go_alone(const EngineContext& context, const Pod& pod) {
  const Job& job = *pod.job;
  // Deleting a pod deletes the pods that it owns.
  if (context.cluster.pods_owned.contains(pod.object.meta.uid)) return false;
  if (job.placed() == 1 && job.min_member <= 1) return true;
  return !(job.group && job.group->evicted_whole) && context.gangs.need(pod) == Need::Surplus;
}

std::vector<Pod*> with_its_gang(const EngineContext& context, Pod& pod) {
  if (can_go_alone(context, pod)) return {&pod};
  std::vector<Pod*> pods;
  std::ranges::copy_if(pod.job->bound, std::back_inserter(pods),
                       [](const Pod* member) { return member->state() == PodState::Bound; });
  return pods;
}

void evict_pods(const Framework& framework, std::span<Pod* const> pods, EvictionKind kind,
                const std::string& grounds, Decision& decision) {
  Transaction transaction(framework.context.ledger);
  for (Pod* pod : pods) EngineContext::evict(*pod, transaction);
  framework.committer.commit(transaction, decision,
                             [&](const Pod& /*victim*/) { return std::pair(kind, grounds); });
}

}  // namespace scoria::host
