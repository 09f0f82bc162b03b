#include "core/engine/preemption/preemptor.hpp"

#include "core/engine/gang/gang_placer.hpp"
#include "core/engine/preemption/victim_pool.hpp"
#include "core/engine/queue/equivalence.hpp"

namespace scoria::host {
namespace {

void add_remark(SchedulingStatus& failure, std::string_view remark) {
  if (remark.empty()) return;
  failure.pending_reason =
      reworded(*failure.pending_reason, concat(failure.pending_reason->message, "; ", remark));
}

/// A queue that borrows cpu or memory must give way once another pod makes that short.
bool any_queue_borrows_cpu_or_memory(const Cluster& cluster) {
  const ResourceMask plain = cluster.resources.mask_of(SCORIA_CPU) | cluster.resources.mask_of(SCORIA_MEMORY);
  return std::ranges::any_of(cluster.queues.ordered(),
                             [plain](const Queue* queue) { return (queue->standing.above & plain) != 0; });
}

/// It is empty unless the failure would hold for alike jobs too.
std::string failure_key(const PodSet& pod_set, const PendingReason& cause) {
  return pod_set.pods.size() == pod_set.job.pods.size() ? equivalence_key(pod_set.job, cause) : "";
}

}  // namespace

bool Preemptor::might_fit(const PodSet& pod_set, const EvictionRights& rights) const {
  // While pods of one shape find their victims one after another, the sums would only say so again.
  if (pod_set.pods.size() == 1 && pod_set.pods.front()->shape.get() == last_served_ &&
      last_served_ != nullptr && rights.evicts())
    return true;
  const Footprint footprint(context_.cluster, framework_.shapes, pod_set);
  return framework_.indexes.room(footprint, rights)->holds(footprint.count());
}

bool Preemptor::might_fit_idle_nodes(const Job& job) const {
  const EvictionRights rights = right_to_wait(true);
  const PodSet gang = PodSet::gang_of(job);
  if (!might_fit(gang, rights)) return false;
  SearchBudget budget(context_, job, gang.pods.size());
  framework_.placer.ignores_quota = true;
  PlacementGuard* const guard = std::exchange(framework_.placer.guard, nullptr);
  const bool placed = PlanSearch(framework_, job, rights, budget).find(gang).has_value();
  framework_.placer.guard = guard;
  framework_.placer.ignores_quota = false;
  return placed || budget.ended();
}

bool Preemptor::passes(const Job& job, const EvictionRights& rights,
                       const std::function<QuotaStatus()>& ask) const {
  SearchBudget budget(context_, job, job.pods.size());
  return rights.any() && PlanSearch(framework_, job, rights, budget).passes(ask);
}

std::string_view Preemptor::remark_on_candidates(const Job& job, const EvictionRights& rights) const {
  const auto has_candidates = [&](const Queue& queue) {
    if (queue.victims.empty()) return false;
    if (&queue == job.queue)
      return rights.highest.tier == VictimClass::OwnQueue &&
             (*queue.victims.begin())->priority < job.priority;
    return rights.reclaims && queue.object.reclaimable && (queue.share.empty() || queue.standing.above != 0);
  };
  const bool any =
      has_candidates(*job.queue) ||
      (rights.reclaims && std::ranges::any_of(context_.cluster.queues.all(), [&](const auto& entry) {
         return has_candidates(entry.second);
       }));
  return any ? "no permitted eviction would make room" : "";
}

void Preemptor::explain_hopeless(const Job& job, const EvictionRights& rights,
                                 SchedulingStatus& failure) const {
  if (!rights.any()) return;
  failure.wake_on |= WakeOn::Room | new_victims(rights);
  add_remark(failure, remark_on_candidates(job, rights));
}

bool Preemptor::evict(Job& job, const PodSet& pod_set, const EvictionRights& rights,
                      SchedulingStatus& failure, Decision& decision) {
  if (!rights.any()) return false;
  failure.wake_on |= WakeOn::Room | new_victims(rights);
  if (job.preempts_again_at > context_.now()) return false;
  const std::optional<Failure> failed =
      plan_and_commit(job, pod_set, rights, *failure.pending_reason, decision);
  if (!failed) return true;
  failure.wake_on |= failed->wake_on;
  add_remark(failure, failed->remark);
  return false;
}

/// The least harm is found without regard to proportion. Only if it is out of proportion is a limit set.
void Preemptor::search(Attempt& attempt, const EvictionRights& rights) const {
  const ResourceTable& resources = context_.cluster.resources;
  for (int64_t most = any_accelerators;;) {
    PlanSearch search(framework_, attempt.pod_set.job, rights, attempt.budget);
    std::optional<PreemptionPlan> plan = search.find(attempt.pod_set, most);
    attempt.depends_on_order |= search.depends_on_order();
    attempt.waits_for_protection |= search.waits_for_protection();
    if (!plan || (plan->is_mixed() && !context_.lending.may_mix(*attempt.pod_set.job.queue))) return;
    const int64_t proportionate = plan->proportionate_accelerators(resources);
    const bool goes_again = most == any_accelerators && plan->harm.accelerators > proportionate;
    if (!attempt.best || plan->is_better_than(*attempt.best, resources)) attempt.best = std::move(plan);
    if (!goes_again) return;
    most = proportionate;
    attempt.budget.renew();
  }
}

/// A queue that must preempt to come within its share mostly does better to preempt alone.
void Preemptor::search_all_rights(Attempt& attempt, const EvictionRights& rights) const {
  if (rights.policies.size() == 1) return search(attempt, rights);
  const EvictionRights own_queue = without_reclaim(rights);
  search(attempt, rights.within_share ? rights : own_queue);
  const std::optional<PreemptionPlan>& best = attempt.best;
  const bool may_improve =
      !best || (!rights.within_share &&
                (context_.cluster.nodes.present_count() <= VictimPool::small_cluster ||
                 best->harm.accelerators > best->proportionate_accelerators(context_.cluster.resources)));
  if (may_improve) search(attempt, rights.within_share ? own_queue : rights);
}

Preemptor::Failure Preemptor::failure_of(const Attempt& attempt, const EvictionRights& rights) const {
  const PodSet& pod_set = attempt.pod_set;
  const bool heeds_others =
      std::ranges::any_of(pod_set.pods, [](const Pod* pod) { return pod->shape->is_volatile; });
  const bool unsteady = attempt.depends_on_order ||
                        (rights.reclaims && any_queue_borrows_cpu_or_memory(context_.cluster)) ||
                        std::ranges::any_of(pod_set.pods, [](const Pod* pod) { return pod->shape->erratic; });
  const WakeOn wake_on = heeds_others ? WakeOn::Placement : unsteady ? WakeOn::Crowding : WakeOn::OwnChange;
  if (attempt.waits_for_protection)
    return {"it waits for a pod whose protection will end", wake_on | WakeOn::Arrival};
  if (attempt.budget.ended()) return {"the search for victims ran out of budget", wake_on};
  return {remark_on_candidates(pod_set.job, rights), wake_on};
}

std::optional<Preemptor::Failure> Preemptor::plan_and_commit(Job& job, const PodSet& pod_set,
                                                             const EvictionRights& rights,
                                                             const PendingReason& cause, Decision& decision) {
  if (std::exchange(failures_epoch_, context_.wakeups.epoch()) != context_.wakeups.epoch() &&
      !failures_.empty()) {
    failures_ = {};
    failed_shapes_.clear();
  }
  // Whether a pod may have reserved room depends on its job's place in line and on its time limit.
  const bool is_shared = !context_.settings.slow && framework_.placer.guard == nullptr;
  const auto key = [&] { return is_shared ? failure_key(pod_set, cause) : ""; };
  if (const Failure* known = failures_.empty() ? nullptr : find_in(failures_, key())) return *known;

  Attempt attempt{pod_set, SearchBudget(context_, job, pod_set.pods.size(), true)};
  search_all_rights(attempt, rights);
  const ResourceTable& resources = context_.cluster.resources;
  if (attempt.budget.yielded() && attempt.best &&
      attempt.best->harm.accelerators > attempt.best->proportionate_accelerators(resources))
    attempt.best.reset();
  job.queueing.yields = !attempt.best && attempt.budget.yielded() ? job.queueing.yields + 1 : 0;
  last_served_ = attempt.best && !context_.settings.slow ? pod_set.pods.front()->shape.get() : nullptr;
  if (attempt.best) {
    const bool starts = !context_.gangs.whole(job);
    attempt.best->awaits_quota = cause.kind == PendingCause::Quota;
    attempt.best->commit(framework_, decision);
    Holds::plan_committed(job, starts);
    return std::nullopt;
  }
  if (attempt.budget.yielded()) {
    job.queueing.cut_short = true;
    return Failure{"the search for victims is taking long, and will go on"};
  }
  const Failure failure = failure_of(attempt, rights);
  if (attempt.waits_for_protection) return failure;
  if (std::string alike = key(); !alike.empty()) {
    failures_.emplace(std::move(alike), failure);
    for (const Pod* pod : pod_set.pods) {
      if (failed_shapes_.empty() || failed_shapes_.back() != pod->shape) failed_shapes_.push_back(pod->shape);
    }
  }
  return failure;
}

}  // namespace scoria::host
