#include "core/engine/placement/committer.hpp"

#include "core/hooks/bind_steps.hpp"

namespace scoria::host {
namespace {

/// The pods whose state the transaction changed, each once, in the order of their arrival.
std::vector<Pod*> changed_pods(const Transaction& transaction) {
  std::vector<Pod*> pods;
  for (const Transaction::Entry& entry : transaction.log()) {
    if (entry.pod->state() != entry.pod->indexed_as) pods.push_back(entry.pod);
  }
  std::ranges::sort(pods, ByArrival());
  pods.erase(std::unique(pods.begin(), pods.end()), pods.end());
  return pods;
}

}  // namespace

SchedulingStatus Committer::commit(Transaction& transaction, Decision& decision,
                                   const EvictionReason& reason) {
  const std::vector<Pod*> pods = changed_pods(transaction);
  const size_t binds_before = decision.binds.size();
  for (Pod* pod : pods) {
    if (pod->state() != PodState::Binding) continue;
    Bind& bind = decision.binds.emplace_back();
    Status status = encode(*pod, bind);
    if (status.ok()) status = begin_preparing(*pod, bind);
    if (!status.ok()) {
      for (; decision.binds.size() > binds_before; decision.binds.pop_back())
        end_steps(context_.hooks, decision.binds.back());
      transaction.undo_to(0);
      return must_wait(PendingCause::Refused, std::move(status.message), WakeOn::Anything);
    }
  }
  for (const Transaction::Entry& entry : transaction.keep()) {
    if (entry.before.charge != entry.pod->allocation.charge) context_.wakeups.demand_changed();
    if (entry.before.state == PodState::Held && entry.pod->state() != PodState::Held)
      context_.holds.mark_due_on(*entry.before.node);
  }
  auto bind = decision.binds.begin() + static_cast<ptrdiff_t>(binds_before);
  for (Pod* pod : pods) {
    const std::optional<KeptRoom> kept = pod->indexed_as == PodState::Pending && takes_room(pod->state())
                                             ? context_.timetable.use_kept_room(*pod)
                                             : std::nullopt;
    if (pod->state() == PodState::Binding) annotate(*pod, kept ? kept->moved_for : "", *bind++);
    conclude(*pod, decision, reason);
  }
  context_.wakeups.workload_changed();
  ++commits_;
  return {};
}

Status Committer::encode(Pod& pod, Bind& bind) {
  const Node& node = *pod.allocation.node;
  bind.pod = name_of(pod.object.meta);
  bind.node = node.name;
  bind.queue = pod.job->queue->name;
  pod.device_record = {};
  pod.record_state = pod.allocation.grants.empty() ? RecordState::Unchecked : RecordState::Sound;
  if (pod.allocation.grants.empty()) return {};

  last_stamp_ = std::max(last_stamp_ + Quantity(1), Quantity(context_.now()) * 1'000'000);
  bind.stamp = last_stamp_.units();
  int chips_in_turn = 0;
  for (const Shape::ChipUse& use : pod.shape->chips) {
    parts_.clear();
    for (const Grant& grant : pod.allocation.grants) {
      if (grant.chip == use.chip) parts_.push_back(grant.part);
    }
    if (parts_.empty()) continue;
    Status status = context_.hooks.chips[use.chip]->encode(pod, use.prepared.get(), *node.inventory(use.chip),
                                                           parts_, bind);
    if (!status.ok()) return status;
    bind.chips.push_back(use.chip);
    chips_in_turn += context_.cluster.chips[use.chip].protocol != BindProtocol::Freely ? 1 : 0;
  }
  // The first device plugin to finish releases the lock, and leaves the others to guess.
  bind.needs_quiet_node |= chips_in_turn > 1;
  // A pod that never starts can keep a node from ever being quiet, so the next attempt prefers another.
  if (bind.needs_quiet_node) {
    std::erase(pod.tried_nodes, node.name);
    pod.tried_nodes.push_back(node.name);
  }

  builder_.begin_object();
  for (const auto& [key, value] : bind.annotations) builder_.key(key).string(value);
  pod.device_record = builder_.end().finish();
  return {};
}

void Committer::annotate(Pod& pod, const std::string& moved_for, Bind& bind) {
  if (!moved_for.empty()) bind.annotations.emplace_back(moved_for_key, moved_for);
  pod.queue_time_limit = pod.run_time.limit != pod.object.time_limit ? pod.run_time.limit : 0;
  if (pod.queue_time_limit > 0)
    bind.annotations.emplace_back(queue_time_limit_key, concat(pod.queue_time_limit / 1000));
}

Status Committer::begin_preparing(const Pod& pod, Bind& bind) const {
  for (uint32_t hook = 0; hook < context_.hooks.binds.size(); ++hook) {
    Status status = context_.hooks.binds[hook]->begin(pod);
    if (!status.ok()) return status;
    if (status.kind == Status::Yes) bind.preparers.push_back(hook);
  }
  return {};
}

void Committer::conclude(Pod& pod, Decision& decision, const EvictionReason& reason) {
  const PodState before = pod.indexed_as;
  Job& job = *pod.job;
  // The cursor of the job's attempts must stay among its pending pods.
  if (before == PodState::Pending && job.queueing.last_refused != &pod) {
    scheduling_queue_.touch(job);
  } else {
    scheduling_queue_.wake(job);
    if (before != PodState::Pending) context_.wakeups.room_freed();
  }
  if (pod.state() == PodState::Binding) pod.view.scheduled = context_.now();
  context_.ledger.index(pod);
  context_.track(pod);
  if (pod.state() == PodState::Binding) {
    job.tie = QueueTie::Charged;
    pod.pending_reason.reset();
    pod.shape.reset();
  } else if (pod.state() == PodState::Terminating) {
    const Millis grace = context_.settings.grace_for_victim(pod.object.grace_period);
    pod.leaves_by = (Quantity(context_.now()) + Quantity(grace)).units();
    pod.evicted = true;
    context_.watch_departure(pod);
    JobLifecycle::lost_pod_by_eviction(job, pod.leaves_by);
    const auto [kind, grounds] = reason(pod);
    pod.evicted_for = kind;
    context_.accounting.note_eviction(pod);
    context_.timetable.note_departure();
    decision.evictions.push_back({name_of(pod.object.meta), concat(names_of(kind).opening, grounds), kind,
                                  grace < pod.object.grace_period ? std::optional(grace) : std::nullopt});
    for (const auto& observer : context_.hooks.placements)
      observer->observe(PlacementEvent::Evicted, pod, false);
  }
}

}  // namespace scoria::host
