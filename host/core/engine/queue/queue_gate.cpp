#include "core/engine/queue/queue_gate.hpp"

namespace scoria::host {

void QueueGate::open(Job& job, Decision& decision) {
  std::vector<Pod*> gated;
  std::ranges::copy_if(job.pods, std::back_inserter(gated), &Pod::waits_at_queue_gate);
  std::ranges::sort(gated, PlacedFirst());

  size_t count = 0;
  if (Status status = choose_gang(job, gated, count); !status.ok())
    return refuse(job, gated, must_wait(PendingCause::Gang, std::move(status.message)));

  for (std::span rest(gated); !rest.empty(); rest = rest.subspan(std::exchange(count, 1))) {
    if (const SchedulingStatus status = check_quota(job, rest.first(count)); !status.ok())
      return refuse(job, rest, status);
    for (Pod* pod : rest.first(count)) {
      pods_.pass_queue_gate(*pod);
      decision.ungated.push_back(name_of(pod->object.meta));
    }
  }
}

/// Moves the pods that the job needs to start to the front, and counts them: at least one.
Status QueueGate::choose_gang(Job& job, std::vector<Pod*>& gated, size_t& count) {
  Transaction tentative(context_.ledger);
  const auto ungate = [&](Pod& pod) { tentative.set(pod, framework_.shapes.pending(pod)); };
  for (Pod* pod : job.pods) {
    if (pod->state() == PodState::Gated && pod->object.queue_gated && pod->past_queue_gate) ungate(*pod);
  }
  Status status = context_.gangs.viability(job);
  for (const bool for_roles : {true, false}) {
    for (Pod* pod : gated) {
      const scoria_role& role = job.roles[pod->role];
      if (status.ok() || pod->state() != PodState::Gated) continue;
      if (for_roles && role.started + role.waiting >= role.minimum) continue;
      ungate(*pod);
      status = context_.gangs.viability(job);
    }
  }
  const auto others =
      std::ranges::stable_partition(gated, [](const Pod* pod) { return pod->state() == PodState::Pending; });
  count = std::max<size_t>(gated.size() - others.size(), 1);
  return status;
}

SchedulingStatus QueueGate::check_quota(Job& job, std::span<Pod* const> pods) {
  Resources charges;
  for (const Pod* pod : pods) charges.add(pod->allocation.charge);
  const auto ask = [&] { return objection_to(*pods.front(), charges, false); };
  if (ask().ok()) return {};

  if (preemptor_.passes(job, rights_of(context_, job, pods, charges), ask)) return {};
  return must_wait(PendingCause::Quota, objection_to(*pods.front(), charges, true).message,
                   WakeOn::Anything | WakeOn::Shares);
}

/// A limit that more nodes would lift is no objection, since the pod is let through to ask for those.
QuotaStatus QueueGate::objection_to(const Pod& pod, Amounts charges, bool wants_message) const {
  for (const auto [resource, quantity] : charges) {
    Resources need;
    need.add(resource, quantity);
    QuotaStatus status = framework_.placer.charge(pod, need, wants_message);
    if (!status.ok() && !status.more_nodes_help) return status;

    need.add(resource, pod.job->queue->ungated[resource]);
    status = framework_.placer.charge(pod, need, wants_message);
    if (status.full_queue == nullptr || status.more_nodes_help) continue;
    status.message += ", with the pods that have passed its gate";
    return status;
  }
  return {};
}

void QueueGate::refuse(Job& job, std::span<Pod* const> pods, const SchedulingStatus& failure) {
  for (Pod* pod : pods) context_.set_pending_reason(*pod, failure.pending_reason);
  if (job.pending.empty() && !context_.gangs.has_started(job)) job.pending_reason = failure.pending_reason;
  SchedulingQueue::park(job, failure.wake_on);
}

}  // namespace scoria::host
