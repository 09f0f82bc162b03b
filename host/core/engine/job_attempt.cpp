#include "core/engine/job_attempt.hpp"

#include "core/engine/gang/gang_placer.hpp"
#include "core/engine/gang/shortfall.hpp"
#include "core/engine/ingest/job_reviewer.hpp"
#include "core/engine/ingest/unfinished_evictions.hpp"
#include "core/engine/preemption/nominations.hpp"
#include "core/engine/queue/equivalence.hpp"

namespace scoria::host {

Decision JobAttempt::run() {
  framework_.scheduling_queue.touch(job_);
  if (std::exchange(job_.eviction_unfinished, false)) {
    finish_eviction();
  } else if (context_.lifecycle.must_roll_back(job_)) {
    roll_back();
  } else if (Reservations::is_set_aside(job_)) {
    resume_set_aside();
  } else if (!waits_its_turn() && admit()) {
    if (context_.gangs.whole(job_)) {
      place_next_pod();
    } else if (context_.gangs.plugins_agree(job_)) {
      if (viable()) start_with_any_pod();
    } else if (viable()) {
      start_gang();
    }
    if (job_.at_queue_gate > 0 && job_.queueing.spent) gate_.open(job_, decision_);
  }
  return std::move(decision_);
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

SchedulingStatus JobAttempt::place_pod(Pod& pod) {
  Transaction transaction(context_.ledger);
  SchedulingStatus status = place_in_free_room(framework_, pod, transaction);
  if (status.ok()) return commit(transaction);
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
  SchedulingStatus status = place_in_free_room(framework_, gang, transaction);
  if (status.ok()) status = commit(transaction);
  if (!status.ok() && !make_room(gang, status)) fail_whole(status);
}

bool JobAttempt::make_room(const PodSet& pod_set, SchedulingStatus& failure) {
  if (failure.wake_on == WakeOn::OwnChange) return false;
  const SharedPendingReason plain = failure.pending_reason;
  if (take_room(pod_set, failure)) return true;
  // Counting the free cards looks at every node, so it waits until the job has failed for good.
  const std::string remark = failure.pending_reason->message.substr(plain->message.size());
  const SharedPendingReason fuller = with_shortfall(framework_, pod_set, plain);
  if (fuller != plain) failure.pending_reason = reworded(*fuller, fuller->message + remark);
  return false;
}

bool JobAttempt::take_room(const PodSet& pod_set, SchedulingStatus& failure) {
  const EvictionRights rights = rights_of(framework_, pod_set);
  if (!rights.any() && rights.queue == nullptr) return false;
  if (preemptor_.might_fit(pod_set, rights))
    return place_over_holds(pod_set, rights) || preemptor_.evict(job_, pod_set, rights, failure, decision_);
  failure.wake_on |= WakeOn::Room;
  preemptor_.explain_hopeless(job_, rights, failure);
  return false;
}

/// Room that is set aside for a starving job yields to one that outranks it. The hold then waits for more.
bool JobAttempt::place_over_holds(const PodSet& pod_set, const EvictionRights& rights) {
  Transaction transaction(context_.ledger);
  remove_outranked_reservations(context_, rights, transaction);
  const Transaction::Mark removed = transaction.mark();
  if (removed == 0) return false;
  const SchedulingStatus status = place_in_free_room(framework_, pod_set, transaction);
  SchedulingQueue::park(job_, status.wake_on);
  if (!status.ok()) return false;
  for (Transaction::Mark entry = 0; entry < removed; ++entry) transaction.put_back(entry);
  return commit(transaction).ok();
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
  if (failure.wake_on == WakeOn::OwnChange) return;
  if (preemptor_.relieve_starvation(job_)) {
    framework_.scheduling_queue.wake(job_);
    return;
  }
  SchedulingQueue::park(job_, failure.wake_on);
  SchedulingQueue::hold_up_queue(job_);
}

/// The gang starts wherever it fits first, which need not be where room is held for it.
void JobAttempt::resume_set_aside() {
  const std::vector held(job_.held.begin(), job_.held.end());
  if (!context_.gangs.may_run(held) || job_.starves_at <= context_.now()) {
    release_holds(framework_, held);  // Its next turn plans afresh, before any later job's.
    return;
  }
  Transaction transaction(context_.ledger);
  for (Pod* pod : held) transaction.unplace(*pod);
  SchedulingStatus status = place_in_free_room(framework_, PodSet::all_of(held), transaction);
  if (status.ok()) status = commit(transaction);
  if (status.ok()) return;
  transaction.undo_to(0);

  const SharedPendingReason pending_reason = reworded(
      *status.pending_reason, concat(status.pending_reason->message, "; room is being set aside for it"));
  for (Pod* pod : held) context_.set_pending_reason(*pod, pending_reason);
  make_all_wait(context_, job_, pending_reason);
  SchedulingQueue::park(job_, status.wake_on | WakeOn::Room);
  SchedulingQueue::hold_up_queue(job_);
}

/// A Binding cannot be undone, so the members that were bound are deleted.
void JobAttempt::roll_back() {
  Transaction transaction(context_.ledger);
  for (Pod* pod : job_.bound) EngineContext::evict(*pod, transaction);
  framework_.committer.commit(transaction, decision_, [](const Pod& /*pod*/) {
    return std::pair(EvictionKind::Rollback,
                     "only part of its gang was bound, and the rest could not follow");
  });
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
  const bool starving = Reservations::is_set_aside(job);
  const std::set<Pod*, PlacedFirst>& pods = starving ? job.held : job.pending;
  const bool lacks_only_nodes = !pods.empty() && std::ranges::all_of(pods, [](const Pod* pod) {
    return pod->pending_reason && pod->pending_reason->kind == PendingCause::Nodes;
  });
  if (!lacks_only_nodes || !job.queueing.spent || (!job.admitted && !starving) || job.at_queue_gate > 0 ||
      !overlap(job.queueing.wake_on, WakeOn::Departure))
    return {};
  const Cluster& cluster = framework.context.cluster;
  PodSet pod_set{job, {pods.begin(), pods.end()}};
  // A change on its own nodes wakes it in any case.
  if (starving) return {framework.indexes.room(Footprint(cluster, framework.shapes, pod_set)), 1};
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
