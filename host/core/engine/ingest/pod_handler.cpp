#include "core/engine/ingest/pod_handler.hpp"

#include "core/engine/ingest/unfinished_evictions.hpp"
#include "core/model/allocation.hpp"

namespace scoria::host {
namespace {

constexpr Millis first_retry = 1'000;
constexpr int most_retry_doublings = 6;

bool finished(const PodObject& object) {
  return object.phase == PodPhase::Succeeded || object.phase == PodPhase::Failed;
}

/// Its Binding has been sent, though its object may not show a node yet.
bool committed(PodState state) {
  return takes_room(state) && state != PodState::Held;
}

/// Whatever its owner edits, such a pod stays in its job, and so in its queue.
bool keeps_its_job(const Pod& pod) {
  return pod.job != nullptr && (committed(pod.state()) || !pod.object.node_name.empty());
}

/// Leaves such a pod in the group that it has. Returns the queue that the pod is charged to, if any.
std::string_view keep_job(const Pod* known, PodObject& object) {
  std::string_view charged_queue = object.charged_queue;
  if (known != nullptr && keeps_its_job(*known)) {
    object.group_name = known->object.group_name;
    object.group_api = known->object.group_api;
    object.group_is_implicit = known->object.group_is_implicit;
    charged_queue = known->job->tie != QueueTie::None ? std::string_view(known->job->queue->name) : "";
  }
  return finished(object) ? "" : charged_queue;
}

Value annotations_of(const PodObject& object) {
  return object.meta.document.root()["metadata"]["annotations"];
}

/// The one part of a waiting pod's status that decides where it can go.
Value claim_names_of(Value pod) {
  return pod["status"]["resourceClaimStatuses"];
}

std::string_view readiness_of(Value pod) {
  for (const Value condition : pod["status"]["conditions"]) {
    if (condition["type"].text() == "Ready") return condition["status"].text();
  }
  return {};
}

bool carries(Value annotations, Value record) {
  return std::all_of(record.begin(), record.end(),
                     [&](Value entry) { return annotations[entry.key()].text() == entry.text(); });
}

}  // namespace

void PodHandler::apply(PodObject object) {
  const bool ours = std::ranges::count(context_.settings.names, object.scheduler_name) > 0;
  if (!ours && (object.node_name.empty() || finished(object))) {
    apply(PodGone{object.meta.uid});
    return;
  }
  const auto [entry, added] = context_.cluster.pods.try_emplace(object.meta.uid, arrivals_++);
  Pod& pod = entry->second;
  const Pod* known = predecessor != nullptr ? find_in(predecessor->pods, object.meta.uid) : &pod;
  const std::string_view charged_queue = keep_job(known, object);
  if (known != nullptr && !object.preemptable) check_late_pin(*known, object);
  if (!added && only_status_changed(pod, object)) {
    refresh(pod, std::move(object));
    return;
  }

  const bool newly_bound = pod.object.node_name.empty() && !object.node_name.empty();
  Job* const old_job = pod.job;
  note_any_end(pod, object);
  Allocation before = withdraw(pod);
  if (before.state == PodState::Held) before.state = PodState::Pending;  // Its plan was for another pod.
  disown(pod);
  adopt(pod, std::move(object), ours, charged_queue);
  if (added && ours && pod.object.asks_queue_gate && !pod.object.gated && !newly_bound) begin_gate_pass(pod);
  if (newly_bound) {
    chips_named(context_.cluster.resources, pod.object.request, chips_);
    pod.device_record = chips_.empty() ? Document() : Document::copy_of(pod.view.annotations);
    pod.record_state = RecordState::Unchecked;
  }
  enter(pod, std::move(before));
  if (added && ours) note_arrival(pod);
  if (ours && pod.state() == PodState::Bound && !pod.object.preemptable) jobs_.pin_core(*pod.job);
  if (old_job != nullptr && old_job != pod.job) context_.lifecycle.recompute(*old_job);
}

/// Call it before the pod takes its new object.
void PodHandler::note_any_end(const Pod& pod, const PodObject& object) {
  if (finished(object) && object.deletion_time) expect_return(pod);
  if (finished(object) && committed(pod.state())) context_.accounting.note_end(pod);
  if (object.phase == PodPhase::Failed || (object.deletion_time && !finished(object)))
    keep_room_of_member(pod, object.deletion_time.value_or(0));
}

void PodHandler::note_arrival(Pod& pod) {
  if (!finished(pod.object)) arrival_notifier_.announce(pod);
  if (pod.state() == PodState::Pending) {
    context_.lending.pod_arrived(*pod.job->queue, pod.allocation.charge);
    context_.wakeups.pod_arrived();
  }
  if (!pod.object.node_name.empty() && eviction_mark_of(pod)) pod.job->eviction_unfinished = true;
}

/// A running pod gains no protection by a mark with which it could not have started.
void PodHandler::check_late_pin(const Pod& known, PodObject& object) {
  if (known.job == nullptr || !committed(known.state()) || !known.object.preemptable ||
      known.allocation.pinned)
    return;
  Resources pinned = known.allocation.charge;
  if (known.job->min_member > 1 || known.job->roles.size() > 1) pinned = known.job->allocated.sums();
  const QuotaStatus status = predecessor != nullptr
                                 ? QuotaStatus{{Status::No}}
                                 : context_.lending.check_pinning(*known.job, pinned, true);
  object.preemptable = !status.ok();
  const Value metadata = object.meta.document.root()["metadata"];
  const bool edited = !same_value(known.view.labels, metadata["labels"]) ||
                      !same_value(known.view.annotations, metadata["annotations"]);
  if (object.preemptable && edited)
    context_.warn("v1", "Pod", object.meta, "StaysPreemptable", status.message);
}

void PodHandler::expect_return(const Pod& pod) {
  if (pod.job != nullptr && committed(pod.state()) && !pod.evicted &&
      pod.job->may_restart_until > context_.now())
    context_.lending.expect_return(*pod.job->queue, pod.allocation.charge);
}

/// A controller takes a moment to replace a gang's member, in which a waiting job would take its room.
void PodHandler::keep_room_of_member(const Pod& pod, Millis leaves_by) {
  const Job* job = pod.job;
  if (job == nullptr || pod.state() != PodState::Bound || !job->has_run || job->min_member <= 1 ||
      context_.settings.hold_timeout == 0)
    return;
  const Millis left = context_.settings.grace_for_victim(std::max<Millis>(leaves_by - context_.now(), 0));
  const Millis until = context_.now() + left + context_.settings.hold_timeout;
  context_.timetable.keep(job->key,
                          context_.timetable.room_of(pod, pod.allocation, KeptRoom::LostMember, until));
}

std::optional<Allocation> PodHandler::past_allocation(Pod& pod) {
  Node* node = context_.cluster.nodes.find(pod.object.node_name);
  if (node == nullptr) return std::nullopt;
  return grants_.allocation_of(pod, PodState::Bound, *node, false);
}

void PodHandler::apply(const PodGone& gone) {
  Pod* pod = find_in(context_.cluster.pods, gone.uid);
  if (pod == nullptr) return;
  Job* job = pod->job;
  expect_return(*pod);
  if (committed(pod->state())) context_.accounting.note_end(*pod);
  keep_room_of_member(*pod, 0);
  Node* node = withdraw(*pod).node;
  for (const auto& observer : context_.hooks.departures) observer->observe(*pod);
  disown(*pod);
  erase_from(context_.cluster.pods, gone.uid);
  if (job != nullptr) context_.lifecycle.recompute(*job);
  if (node != nullptr) context_.cluster.nodes.drop_if_unused(*node);
}

void PodHandler::apply(const BindSucceeded& result) {
  Pod* pod = find_in(context_.cluster.pods, result.uid);
  if (pod == nullptr || pod->state() != PodState::Binding) return;
  context_.ledger.confirm(*pod);
  if (!pod->object.preemptable) jobs_.pin_core(*pod->job);
  scheduling_queue_.touch(*pod->job);
  context_.movable.track(*pod);
  context_.timetable.pod_changed(*pod, pod->allocation.node);
  note_victim(*pod);
}

/// The pod, or another of its job, may have become evictable.
void PodHandler::note_victim(const Pod& pod) {
  if (pod.job == nullptr) return;
  const Queue& queue = *pod.job->queue;
  context_.wakeups.preemptee_changed(*pod.job);
  if (pod.movable) context_.wakeups.workload_changed();
  // A queue that only begins to borrow is noticed when the engine settles.
  if (context_.hooks.shares &&
      (!queue.children.empty() || context_.lending.borrowed(queue.standing, pod.allocation.charge) != 0))
    context_.wakeups.borrowing_changed();
}

void PodHandler::apply(const BindFailed& result) {
  Pod* pod = find_in(context_.cluster.pods, result.uid);
  if (pod == nullptr || pod->state() != PodState::Binding) return;
  pod->retry_at = context_.now() + (first_retry << std::min(pod->failed_binds++, most_retry_doublings));
  context_.wakeups.wake_at(pod->retry_at, *pod);
  Allocation before = withdraw(*pod);
  context_.set_pending_reason(
      *pod, make_pending_reason(PendingCause::Bind,
                                concat("binding to node ", before.node->name, " failed: ", result.message)));
  before.state = PodState::Pending;
  enter(*pod, std::move(before));
}

bool PodHandler::only_status_changed(const Pod& pod, const PodObject& object) const {
  const PodObject& old = pod.object;
  const Value root = object.meta.document.root();
  const bool same_pod = old.request == object.request && old.group_name == object.group_name &&
                        old.role == object.role && old.owner_uid == object.owner_uid &&
                        old.preemptable == object.preemptable && old.problem == object.problem &&
                        old.gated == object.gated && old.deletion_time == object.deletion_time &&
                        same_value(pod.view.labels, root["metadata"]["labels"]);
  if (!same_pod || finished(old) || finished(object)) return same_pod && old.phase == object.phase;
  if (!committed(pod.state())) {
    return same_value(pod.view.annotations, annotations_of(object)) &&
           same_value(pod.view.spec, root["spec"]) &&
           same_value(claim_names_of(pod.view.object), claim_names_of(root));
  }
  if (object.node_name.empty()) return true;
  if (object.node_name != pod.allocation.node->name) return false;
  if (old.initialized != object.initialized && !pod.allocation.grants.empty()) return false;
  // The Binding that landed may be an earlier process's, with other cards.
  return !old.node_name.empty() || carries(annotations_of(object), pod.device_record.root());
}

void PodHandler::refresh(Pod& pod, PodObject object) {
  if (pod.job != nullptr && pod.state() != PodState::Ignored && pod.object.phase != object.phase) {
    pod.job->running +=
        (object.phase == PodPhase::Running ? 1 : 0) - (pod.object.phase == PodPhase::Running ? 1 : 0);
    scheduling_queue_.touch(*pod.job);
  }
  // Eviction guards read a bound pod's annotations, phase and readiness.
  if (pod.state() == PodState::Bound &&
      (pod.object.phase != object.phase || !same_value(pod.view.annotations, annotations_of(object)) ||
       readiness_of(pod.view.object) != readiness_of(object.meta.document.root())))
    note_victim(pod);
  object.meta.created = pod.object.meta.created;  // Ordered sets rely on it.
  const bool starts_otherwise = object.started != pod.object.started && pod.run_time != RunTime();
  const bool has_new_terms =
      object.time_limit != pod.object.time_limit || !same_value(pod.view.annotations, annotations_of(object));
  pod.object = std::move(object);
  pod.publish();
  if (has_new_terms && pod.job != nullptr) jobs_.terms().update(pod);
  if (starts_otherwise && takes_room(pod.state())) {
    context_.cluster.nodes.log().note(pod.allocation.node->index);
    context_.timetable.pod_changed(pod, pod.allocation.node);
  }
  if (pod.state() == PodState::Binding && !pod.object.node_name.empty())
    apply(BindSucceeded{pod.object.meta.uid});
}

void PodHandler::adopt(Pod& pod, PodObject object, bool ours, std::string_view charged_queue) {
  pod.object = std::move(object);
  const PriorityClassObject* named =
      pod.object.priority ? nullptr : jobs_.priority_class(pod.object.priority_class);
  pod.priority = pod.object.priority.value_or(named != nullptr ? named->value : 0);
  pod.may_preempt = !pod.object.never_preempts && (named == nullptr || !named->never_preempts);
  pod.shape.reset();
  if (pod.object.owner_is_pod) ++context_.cluster.pods_owned[std::string(pod.object.owner_uid)];
  if (ours) {
    jobs_.join(pod, charged_queue);
  } else {
    pod.publish();
  }
  count_as_others(pod, 1);
  pod.keys.clear();
  for (const auto& order : context_.hooks.orders) {
    if (const std::optional<int64_t> key = ours ? order->pod_key(pod) : std::nullopt)
      pod.keys.push_back(*key);
  }
}

void PodHandler::disown(Pod& pod) {
  context_.track(pod);
  count_as_others(pod, -1);
  if (pod.job != nullptr) jobs_.leave(pod);
  if (!pod.object.owner_is_pod) return;
  NameMap<int>& owned = context_.cluster.pods_owned;
  if (--*find_in(owned, pod.object.owner_uid) == 0) erase_from(owned, pod.object.owner_uid);
}

void PodHandler::count_as_others(const Pod& pod, int change) {
  const PodObject& object = pod.object;
  if (pod.job != nullptr || object.node_name.empty() || context_.settings.node_selector.empty()) return;
  const std::string key = Job::key_of(object.group_api, object.meta.namespace_name, object.group_name);
  int& count = context_.others_pods[key];
  count += change;
  if (count == 0) context_.others_pods.erase(key);
  if (Job* job = find_in(context_.cluster.jobs, key)) scheduling_queue_.wake(*job);
}

bool PodHandler::takes_otherwise(Pod& pod) const {
  if (!committed(pod.state())) return false;
  const SuppliedRequest request = supplied_request(context_.hooks, pod, pod.allocation.node);
  return (request ? *request : pod.object.request) != pod.request();
}

void PodHandler::pass_queue_gate(Pod& pod) {
  begin_gate_pass(pod);
  Allocation before = context_.ledger.withdraw(pod);
  scheduling_queue_.wake(*pod.job);
  enter(pod, std::move(before));
}

void PodHandler::begin_gate_pass(Pod& pod) {
  const Millis timeout = context_.settings.admission_timeout;
  pod.gate_pass_ends = timeout > 0 ? context_.now() + timeout : std::numeric_limits<Millis>::max();
  if (timeout > 0) context_.wakeups.wake_at(pod.gate_pass_ends, pod);
}

Allocation PodHandler::withdraw(Pod& pod) {
  if (pod.job != nullptr) scheduling_queue_.wake(*pod.job);
  Allocation before = context_.ledger.withdraw(pod);
  context_.timetable.pod_changed(pod, before.node);
  if (takes_room(before.state)) context_.timetable.note_departure();
  if (takes_room(before.state) || pod.past_queue_gate) context_.wakeups.room_freed();
  if (takes_room(before.state)) context_.holds.mark_due_on(*before.node);
  if (takes_room(before.state) && pod.subgroup != no_subgroup) context_.holds.mark_due(*pod.job);
  context_.wakeups.demand_changed();
  return before;
}

void PodHandler::enter(Pod& pod, Allocation before, bool cards_changed) {
  Node* const old_node = before.node;
  pod.past_queue_gate = pod.gate_pass_ends > context_.now();
  context_.ledger.enter(pod, allocation_of(pod, std::move(before), cards_changed));
  context_.track(pod);
  if (takes_room(pod.state())) context_.wakeups.pod_took_room(pod);
  if (pod.state() == PodState::Bound || pod.state() == PodState::Succeeded) note_victim(pod);
  if (pod.state() == PodState::Held) context_.holds.mark_due(pod);
  if (pod.state() == PodState::Terminating) context_.watch_departure(pod);
  if (pod.state() > PodState::Held) pod.pending_reason.reset();
  if (pod.job != nullptr) context_.lifecycle.recompute(*pod.job);
  if (old_node != nullptr) context_.cluster.nodes.drop_if_unused(*old_node);
}

Allocation PodHandler::allocation_of(Pod& pod, Allocation before, bool cards_changed) {
  const PodObject& object = pod.object;
  if (finished(object)) {
    const PodState state = object.phase == PodPhase::Succeeded ? PodState::Succeeded : PodState::Failed;
    return {.state = state, .charge = object.request};
  }
  if (before.state == PodState::Held) return before;
  if (object.node_name.empty() && !committed(before.state)) return unplaced_allocation(pod);

  PodState state = before.state;
  Node* node = before.node;
  if (!object.node_name.empty()) {
    node = &context_.cluster.nodes.find_or_add(object.node_name);
    // An eviction counts from when it is decided.
    if (state != PodState::Terminating)
      state = object.deletion_time ? PodState::Terminating : PodState::Bound;
    pod.leaves_by = object.deletion_time.value_or(pod.leaves_by);
  }
  Allocation allocation = grants_.allocation_of(pod, state, *node, cards_changed);
  allocation.leaves_soon = state == PodState::Terminating && context_.leaves_soon(pod);
  return allocation;
}

Allocation PodHandler::unplaced_allocation(Pod& pod) {
  pod.device_record = {};
  if (pod.object.deletion_time) {
    pod.pending_reason.reset();
    return {};
  }
  if (pod.object.queue_gated) {
    context_.set_pending_reason(
        pod, make_pending_reason(PendingCause::Gated,
                                 pod.past_queue_gate ? "its queue has room, and its gate is being removed"
                                                     : "the pod waits at its queue's gate"));
    return {.state = PodState::Gated, .charge = shapes_.of(pod)->least_charge};
  }
  if (pod.object.gated)
    context_.set_pending_reason(pod,
                                make_pending_reason(PendingCause::Gated, "the pod has scheduling gates"));
  if (pod.object.gated || pod.retry_at > context_.now())
    return {.state = PodState::Gated, .charge = pod.object.request};
  return shapes_.pending(pod);
}

}  // namespace scoria::host
