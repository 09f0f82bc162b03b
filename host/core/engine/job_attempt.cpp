#include "core/engine/job_attempt.hpp"

#include "core/engine/gang/gang_placer.hpp"
#include "core/engine/gang/shortfall.hpp"
#include "core/engine/ingest/job_reviewer.hpp"
#include "core/engine/ingest/unfinished_evictions.hpp"
#include "core/engine/preemption/eviction_check.hpp"
#include "core/engine/queue/equivalence.hpp"
#include "core/engine/time/mover.hpp"

namespace scoria::host {

Decision JobAttempt::run() {
  framework_.scheduling_queue.touch(job_);
  if (std::exchange(job_.eviction_unfinished, false)) {
    finish_eviction();
  } else if (context_.lifecycle.must_roll_back(job_)) {
    roll_back();
  } else if (!start_in_kept_room() && !awaits_moves()) {
    try_to_place();
  }
  job_.queueing.kept_out |= guard_.findings.kept_out;
  job_.queueing.gap = std::max(job_.queueing.gap, guard_.findings.gap);
  if (job_.queueing.spent && job_.queueing.in_line == nullptr) reserver_.release(job_);
  return std::move(decision_);
}

void JobAttempt::try_to_place() {
  if (waits_its_turn() || !admit()) return;
  if (context_.gangs.whole(job_)) {
    place_next_pod();
  } else if (context_.gangs.plugins_agree(job_)) {
    if (viable()) start_with_any_pod();
  } else if (viable()) {
    start_gang();
  }
  if (job_.at_queue_gate > 0 && job_.queueing.spent) gate_.open(job_, decision_);
}

/// The room was the job's before it was kept, so neither the line nor admission stands in its way.
bool JobAttempt::start_in_kept_room() {
  if (context_.timetable.kept_for(job_).empty()) return false;
  // Whatever frees that room must then wake the job.
  job_.queueing.may_move = job_.queueing.alone = true;
  const RoomGuard guard(framework_, job_, RoomGuard::Mode::NoReservations);
  Transaction transaction(context_.ledger);
  place_in_kept_room(framework_, job_, transaction);
  std::vector<Pod*> pods;
  for (const Transaction::Entry& entry : transaction.log()) pods.push_back(entry.pod);
  return !pods.empty() && context_.gangs.may_run(pods) && commit(transaction).ok();
}

/// Whether pods are still leaving the room that is kept for the job.
bool JobAttempt::awaits_moves() {
  const auto is_being_cleared = [this](const KeptRoom& room) {
    const Node* node = context_.cluster.nodes.find(room.node);
    return room.purpose == KeptRoom::Claimant && node != nullptr &&
           std::ranges::any_of(node->pods, [](const Pod* pod) { return pod->allocation.leaves_soon; });
  };
  const std::span<const KeptRoom> rooms = context_.timetable.kept_for(job_);
  if (std::ranges::count(rooms, KeptRoom::Claimant, &KeptRoom::purpose) == 0) return false;
  if (std::ranges::none_of(rooms, is_being_cleared)) {
    // Something else has come in its way, which the same moves would not cure.
    constexpr Millis pause_after_vain_moves = 60'000;
    context_.timetable.drop_kept_rooms(job_, KeptRoom::Claimant);
    context_.lifecycle.pause_preemption(job_, pause_after_vain_moves);
    return false;
  }
  make_all_wait(context_, job_,
                make_pending_reason(PendingCause::Eviction,
                                    concat("room is held on node ", rooms.front().node,
                                           " until the pods that are being moved for it have gone")));
  SchedulingQueue::park(job_, WakeOn::Room);
  return true;
}

bool JobAttempt::waits_its_turn() {
  const Job* head = job_.queue->stalled_head;
  if (head == nullptr || !TriedFirst()(head, &job_)) return false;
  make_all_wait(context_, job_,
                make_pending_reason(PendingCause::Order,
                                    concat("queue ", job_.queue->name, " is first in, first out, and ",
                                           head->display_name(), " cannot start yet")));
  SchedulingQueue::park(job_, WakeOn::Turn);
  return true;
}

bool JobAttempt::admit() {
  if (job_.admitted) return true;
  if (job_.backing_off && !context_.gangs.whole(job_) && !viable()) return false;
  const SchedulingStatus status = enqueuer_.admit(job_);
  if (!status.ok()) fail_whole(status);
  return status.ok();
}

bool JobAttempt::viable() {
  if (job_.pods.empty()) {
    // A controller makes the pods once the job is admitted, so having none is no fault.
    make_all_wait(context_, job_,
                  job_.admitted ? nullptr
                                : make_pending_reason(PendingCause::Gang,
                                                      "its admission expired before it had any pods"));
    return false;
  }
  Status status = context_.gangs.viability(job_);
  if (status.ok() && job_.view.waiting == 0) status = {Status::No, "the job has no pod to place"};
  if (!status.ok())
    make_all_wait(context_, job_, make_pending_reason(PendingCause::Gang, std::move(status.message)));
  return status.ok();
}

/// One pod a turn, so that a large job does not get ahead of its share.
void JobAttempt::place_next_pod() {
  QueueingState& queueing = job_.queueing;
  auto next = queueing.last_refused != nullptr ? job_.pending.upper_bound(queueing.last_refused)
                                               : job_.pending.begin();
  SchedulingStatus status;
  for (; next != job_.pending.end(); ++next) {
    Pod& pod = **next;
    framework_.shapes.of(pod);
    if (status.ok() || (!queueing.cut_short && !alike(pod, *queueing.last_refused))) status = place_pod(pod);
    if (status.ok()) return;
    context_.set_pending_reason(pod, status.pending_reason);
    SchedulingQueue::park(job_, status.wake_on);
    queueing.last_refused = &pod;
  }
  queueing.spent = true;
}

/// Commits the pods if they find free room that they may have.
SchedulingStatus JobAttempt::place(const Backfill::Attempt& attempt, Transaction& transaction) {
  Backfill backfill(framework_, job_, guard_);
  SchedulingStatus status = backfill.place(attempt, transaction);
  if (status.ok()) status = commit(transaction);
  if (status.ok()) backfill.record_loans();
  return status;
}

SchedulingStatus JobAttempt::place_pod(Pod& pod) {
  Transaction transaction(context_.ledger);
  SchedulingStatus status =
      place([&] { return place_in_free_room(framework_, pod, transaction); }, transaction);
  if (status.ok() || status.pending_reason->kind == PendingCause::Refused) return status;
  return make_room(pod_set_with(pod), status) ? SchedulingStatus() : status;
}

/// Each pod that cannot be placed has a reason of its own.
void JobAttempt::start_with_any_pod() {
  place_next_pod();
  if (job_.queueing.spent)
    stall(SchedulingStatus((*job_.pending.begin())->pending_reason, job_.queueing.wake_on));
}

void JobAttempt::start_gang() {
  Transaction transaction(context_.ledger);
  const PodSet gang = PodSet::gang_of(job_);
  SchedulingStatus status =
      place([&] { return place_in_free_room(framework_, gang, transaction); }, transaction);
  if (!status.ok() && !make_room(gang, status)) fail_whole(status);
}

bool JobAttempt::make_room(const PodSet& pod_set, SchedulingStatus& failure) {
  if (failure.wake_on == WakeOn::OwnChange) return false;
  const SharedPendingReason plain = failure.pending_reason;
  const bool is_kept_out = guard_.findings.kept_out;
  if (take_room(pod_set, failure)) return true;
  // Counting the free cards looks at every node, so it waits until the job has failed for good.
  const std::string remark = failure.pending_reason->message.substr(plain->message.size());
  const SharedPendingReason fuller = with_shortfall(framework_, pod_set, plain);
  if (fuller != plain) failure.pending_reason = reworded(*fuller, fuller->message + remark);
  if (const PendingReason& reason = *failure.pending_reason;
      is_kept_out && reason.kind == PendingCause::Nodes)
    failure.pending_reason =
        make_pending_reason(PendingCause::Reserved, reason.message, reason.more_nodes_help);
  return false;
}

bool JobAttempt::take_room(const PodSet& pod_set, SchedulingStatus& failure) {
  if (failure.pending_reason->kind == PendingCause::Nodes && may_move_for(context_, job_)) {
    job_.queueing.may_move = job_.queueing.alone = true;
    if (move_for(framework_, pod_set, decision_)) {
      reserver_.release(job_);
      framework_.scheduling_queue.wake(job_);
      return true;
    }
  }
  const EvictionRights rights = rights_of(framework_, pod_set);
  if (!rights.any()) return false;
  if (preemptor_.might_fit(pod_set, rights))
    return preemptor_.evict(job_, pod_set, rights, failure, decision_);
  failure.wake_on |= WakeOn::Room;
  preemptor_.explain_hopeless(job_, rights, failure);
  return false;
}

void JobAttempt::fail_whole(const SchedulingStatus& failure) {
  make_all_wait(context_, job_, failure.pending_reason);
  stall(failure);
}

/// The job could not start.
void JobAttempt::stall(const SchedulingStatus& failure) {
  if (context_.gangs.has_started(job_)) {
    SchedulingQueue::park(job_, failure.wake_on);
    return;
  }
  job_.pending_reason = failure.pending_reason;
  enqueuer_.revoke_if_hopeless(job_, failure);
  if (failure.pending_reason->kind == PendingCause::Reserved && job_.placed() == 0 &&
      !job_.reserved.empty()) {
    // Its minResources would keep out the shorter jobs behind it, which the room may be free for.
    context_.lifecycle.back_off(job_);
    context_.lifecycle.recompute(job_);
  }
  SchedulingQueue::park(job_, failure.wake_on);
  if (failure.wake_on != WakeOn::OwnChange) SchedulingQueue::hold_up_queue(job_);
  reserver_.note_failure(job_, failure);
}

/// A Binding cannot be undone, so the members that were bound are deleted.
void JobAttempt::roll_back() {
  const std::vector pods(job_.bound.begin(), job_.bound.end());
  const bool is_whole_soon =
      job_.reservation && job_.reservation->promised &&
      job_.reservation->wait.until <= context_.now() + context_.settings.replacement_timeout;
  // A gang that has run has work to lose, so the guards protect it as they do any victim.
  if (job_.has_run &&
      (is_whole_soon || may_evict(context_, job_, pods, EvictionKind::Rollback) != Permission::Yes))
    return JobLifecycle::put_off_rollback(job_);
  evict_pods(framework_, pods, EvictionKind::Rollback,
             job_.has_run ? "its gang has lost a member, and the replacement found no room in time"
                          : "only part of its gang was bound, and the rest could not follow",
             decision_);
}

void JobAttempt::finish_eviction() {
  const std::vector<std::pair<Pod*, EvictionMark>> victims = unfinished_victims(context_, job_);
  if (victims.empty()) return;
  const std::unordered_map<const Pod*, EvictionMark> marks(victims.begin(), victims.end());
  Transaction transaction(context_.ledger);
  for (const auto& [pod, mark] : victims) EngineContext::evict(*pod, transaction);
  framework_.committer.commit(transaction, decision_, [&](const Pod& pod) {
    return std::pair(marks.at(&pod).kind, std::string(marks.at(&pod).grounds));
  });
}

RoomNeed room_need_of(const Framework& framework, Job& job) {
  const std::set<Pod*, PlacedFirst>& pods = job.pending;
  const bool lacks_only_nodes = !pods.empty() && std::ranges::all_of(pods, [](const Pod* pod) {
    return pod->pending_reason && lacks_nodes(pod->pending_reason->kind);
  });
  if (!lacks_only_nodes || !job.queueing.spent || job.queueing.may_move || !job.admitted ||
      job.at_queue_gate > 0 || !overlap(job.queueing.wake_on, WakeOn::Departure))
    return {};
  const Cluster& cluster = framework.context.cluster;
  PodSet pod_set{job, {pods.begin(), pods.end()}};
  if (framework.context.gangs.plugins_agree(job)) {
    // Each of its pods is tried on its own, with rights of its own.
    Pod& first = **pods.begin();
    for (Pod* pod : pods) framework.shapes.of(*pod);
    if (!std::ranges::all_of(pods, [&](const Pod* pod) { return alike(*pod, first); })) return {};
    pod_set.pods = pod_set_with(first).pods;
    pod_set.count = std::max(job.lack_of(first.subgroup), 1);
  } else {
    pod_set.count = std::max(job.min_member - job.view.started, 1);
  }
  const Footprint footprint(cluster, framework.shapes, pod_set);
  return {framework.indexes.room(footprint, rights_of(framework, pod_set)), footprint.count()};
}

}  // namespace scoria::host
