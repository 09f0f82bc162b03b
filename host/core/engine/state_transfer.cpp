#include "core/engine/state_transfer.hpp"

#include "core/model/allocation.hpp"

namespace scoria::host {

void StateTransfer::run(TransferScope scope) {
  const bool with_decisions = scope == TransferScope::Decisions;
  std::vector<Pod*> pods;
  pods.reserve(context_.cluster.pods.size());
  for (auto& [uid, pod] : context_.cluster.pods) pods.push_back(&pod);
  std::ranges::sort(pods, ByArrival());
  for (Pod* pod : pods) {
    const Pod& old = *find_in(old_.cluster.pods, pod->object.meta.uid);
    inherit_record(*pod, old);
    if (with_decisions && pod->job != nullptr) inherit_decision(*pod, old);
  }
  for (auto& [key, job] : context_.cluster.jobs) {
    const Job* old = find_in(old_.cluster.jobs, key);
    // The old one may have left it to another scheduler, and then knows less than the object does.
    if (old == nullptr || (old->pods.empty() && old->phase == GroupPhase::Completed)) continue;
    if (!old->pods.empty()) {
      JobLifecycle::inherit_history(job, *old);
      if (job.queue->name == old->queue->name) job.tie = std::max(job.tie, old->tie);
    }
    if (with_decisions) inherit_progress(job, *old);
  }
  if (with_decisions) context_.wakeups.inherit_deadlines(old_.wakeups);
}

void StateTransfer::inherit_record(Pod& pod, const Pod& old) {
  if (pod.object.node_name.empty() || !old.device_record.root()) return;
  const bool same =
      same_value(pod.device_record.root(), old.device_record.root()) && pod.record_state >= old.record_state;
  pod.device_record = old.device_record;
  if (!same) pod.record_state = old.record_state;
  if (!same) pods_.reenter(pod);
}

void StateTransfer::inherit_decision(Pod& pod, const Pod& old) {
  const Millis pass_ends = pod.gate_pass_ends;
  static_cast<DurablePodState&>(pod) = old;
  // One that still has the gate passes it again, so that the gate's removal is asked for again.
  if (old.object.queue_gated) pod.gate_pass_ends = pass_ends;
  if (pod.gate_pass_ends != pass_ends) pods_.reenter(pod);
  if (pod.queue_time_limit > 0) pod.run_time.limit = old.run_time.limit;
  const PodState state = old.state();
  if (state == PodState::Held) return hold(pod, old);
  if (takes_room(state) && pod.object.node_name.empty()) {
    place(pod, old, state == PodState::Binding ? state : PodState::Bound);
  }
  if (state == PodState::Terminating && pod.state() == PodState::Bound) evict(pod, old);
  if (state == PodState::Gated && pod.retry_at > context_.now()) {
    pods_.reenter(pod);
    context_.set_pending_reason(pod, old.pending_reason);
  }
}

/// Places a pod whose object does not show its node yet.
void StateTransfer::place(Pod& pod, const Pod& old, PodState state) {
  pods_.withdraw(pod);
  pod.device_record = old.device_record;
  pod.record_state = old.record_state;
  pod.view.scheduled = old.view.scheduled;
  pod.shape.reset();
  pods_.enter(pod, {.state = state, .node = &context_.cluster.nodes.find_or_add(old.allocation.node->name)});
}

/// The eviction goes through the committer, so that the plugins that count evictions learn of it.
void StateTransfer::evict(Pod& pod, const Pod& old) {
  Transaction transaction(context_.ledger);
  EngineContext::evict(pod, transaction);
  Decision made_before;
  framework_.committer.commit(transaction, made_before,
                              [&old](const Pod& /*victim*/) { return std::pair(old.evicted_for, ""); });
  pod.leaves_by = old.leaves_by;
  pods_.reenter(pod);
}

/// A hold whose node or cards the new configuration sees differently is dropped, and planned afresh.
void StateTransfer::hold(Pod& pod, const Pod& old) {
  Node* node = context_.cluster.nodes.find(old.allocation.node->name);
  if (pod.state() != PodState::Pending || node == nullptr || !node->present || !node->in_pool) return;
  std::optional<std::vector<Grant>> grants = same_grants(old, *node);
  if (!grants) return;
  Transaction transaction(context_.ledger);
  transaction.set(pod, make_allocation(context_.cluster, pod, PodState::Held, *node, std::move(*grants),
                                       supplied_request(context_.hooks, pod, node)));
  Decision nothing;
  framework_.committer.commit(transaction, nothing);
  pod.nominated = old.nominated;
  pod.claims_share = old.claims_share;
  pod.held_until = old.held_until;
  context_.holds.mark_due(pod);
  context_.set_pending_reason(pod, old.pending_reason);
}

std::optional<std::vector<Grant>> StateTransfer::same_grants(const Pod& old, const Node& node) const {
  std::vector<Grant> grants;
  for (const Grant& grant : old.allocation.grants) {
    const std::optional<ChipIndex> chip = same_chip(old_.cluster, grant.chip, context_.cluster);
    const Inventory* inventory = chip ? node.inventory(*chip) : nullptr;
    if (inventory == nullptr || inventory->specs() != old.allocation.node->inventory(grant.chip)->specs()) {
      return std::nullopt;
    }
    grants.push_back({inventory->chip(), grant.part});
  }
  return grants;
}

void StateTransfer::inherit_progress(Job& job, const Job& old) {
  framework_.scheduling_queue.wake(job);
  context_.lifecycle.inherit(job, old, old_.cluster.resources);
  Holds::inherit(job);
  if (old.reservation && job.queue->name == old.queue->name) inherit_reservation(job, *old.reservation);
  job.eviction_unfinished = old.eviction_unfinished;
  context_.lifecycle.recompute(job);
}

/// The job keeps its nodes, on which the first review plans its start again.
void StateTransfer::inherit_reservation(Job& job, const Reservation& old) {
  if (context_.settings.starvation_timeout == 0) return;
  Reservation reservation{.wait = old.wait};
  for (const auto& [index, accelerators] : old.nodes) {
    const Node* before = old_.cluster.nodes.at(index);
    if (const Node* node = before != nullptr ? context_.cluster.nodes.find(before->name) : nullptr)
      reservation.nodes.emplace_back(node->index, accelerators);
  }
  context_.timetable.reserve(job, std::move(reservation));
  context_.timetable.mark_stale(job);
}

std::optional<ChipIndex> same_chip(const Cluster& old, ChipIndex chip, const Cluster& fresh) {
  const std::string& resource = old.resources.name(old.chips[chip].count);
  for (size_t index = 0; index < fresh.chips.size(); ++index) {
    if (fresh.resources.name(fresh.chips[index].count) == resource) return static_cast<ChipIndex>(index);
  }
  return std::nullopt;
}

}  // namespace scoria::host
