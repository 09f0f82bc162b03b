#include "core/engine/job_attempt.hpp"

#include "core/engine/gang/gang_placer.hpp"
#include "core/engine/ingest/job_lifecycle.hpp"
#include "core/engine/preemption/nominations.hpp"

namespace scoria::host {
namespace {

/// Whether what failed for one pod of a job must fail for the other.
bool alike(const Pod& a, const Pod& b) {
  return a.shape == b.shape && a.subgroup == b.subgroup && a.grouping_fault == b.grouping_fault &&
         a.may_preempt == b.may_preempt && a.object.priority_class == b.object.priority_class;
}

}  // namespace

Decision Attempt::run() {
  agenda_.touch(job_);
  if (must_roll_back(context_, job_)) {
    roll_back();
  } else if (job_.queue->set_aside_for == &job_) {
    resume_set_aside();
  } else if (!waits_its_turn() && admit()) {
    if (context_.whole(job_)) {
      place_next_pod();
    } else if (context_.gangs_agree(job_)) {
      if (viable()) start_with_any_pod();
    } else if (viable()) {
      start_gang();
    }
    if (job_.at_queue_gate > 0 && job_.progress.spent) gate_.open(job_, decision_);
  }
  return std::move(decision_);
}

bool Attempt::waits_its_turn() {
  const Job* head = job_.queue->stalled_head;
  if (head == nullptr || !TriedFirst()(head, &job_)) return false;
  make_all_wait(context_, job_,
                make_wait(WaitKind::Order, concat("queue ", job_.queue->name, " is first in, first out, and ",
                                                  head->display_name(), " cannot start yet")));
  agenda_.park(job_, Cure::Room);
  return true;
}

void Attempt::hold_up_queue() {
  const Job*& head = job_.queue->stalled_head;
  if (job_.queue->object.fifo && (head == nullptr || TriedFirst()(&job_, head))) head = &job_;
}

bool Attempt::admit() {
  if (job_.admitted) return true;
  if (job_.progress.on_probation && !context_.whole(job_) && !viable()) return false;
  const Outcome failure = enqueuer_.admit(job_);
  if (failure) fail_whole(*failure);
  return !failure;
}

bool Attempt::viable() {
  if (job_.pods.empty()) {
    // A controller makes the pods once the job is admitted, so having none is no fault.
    make_all_wait(
        context_, job_,
        job_.admitted ? nullptr : make_wait(WaitKind::Gang, "its admission expired before it had any pods"));
    return false;
  }
  Answer answer = context_.viability(job_);
  if (!answer.objects() && job_.view.waiting == 0) answer = {Answer::No, "the job has no pod to place"};
  if (answer.objects()) make_all_wait(context_, job_, make_wait(WaitKind::Gang, std::move(answer.message)));
  return !answer.objects();
}

/// One pod a turn, so that a large job does not get ahead of its share.
void Attempt::place_next_pod() {
  Progress& progress = job_.progress;
  auto next = progress.last_refused != nullptr ? job_.pending.upper_bound(progress.last_refused)
                                               : job_.pending.begin();
  Outcome failure;
  for (; next != job_.pending.end(); ++next) {
    Pod& pod = **next;
    tools_.shapes.of(pod);
    if (!failure || !alike(pod, *progress.last_refused)) failure = place_pod(pod);
    if (!failure) return;
    context_.set_wait(pod, failure->wait);
    agenda_.park(job_, failure->cure);
    progress.last_refused = &pod;
  }
  progress.spent = true;
}

Attempt::Outcome Attempt::place_pod(Pod& pod) {
  Transaction transaction(context_.ledger);
  Outcome failure = place_in_free_room(tools_, pod, transaction);
  if (!failure) return commit(transaction);
  const Rights rights = evictor_.rights_of_pod(pod);
  const auto place = [&](Transaction& trial) { return !place_in_free_room(tools_, pod, trial); };
  if (place_over_holds(rights, place) || evictor_.evict(job_, &pod, rights, *failure, decision_))
    return std::nullopt;
  return failure;
}

/// Each pod that cannot be placed has a reason of its own.
void Attempt::start_with_any_pod() {
  place_next_pod();
  if (job_.progress.spent) stall({(*job_.pending.begin())->wait, job_.progress.cure});
}

void Attempt::start_gang() {
  Transaction transaction(context_.ledger);
  const Party gang = Party::gang_of(job_);
  Outcome failure = place_in_free_room(tools_, gang, transaction);
  if (!failure) failure = commit(transaction);
  if (!failure) return;
  const Rights rights = evictor_.rights_of_gang(job_);
  const auto place = [&](Transaction& trial) { return !place_in_free_room(tools_, gang, trial); };
  if (place_over_holds(rights, place) || evictor_.evict(job_, nullptr, rights, *failure, decision_)) return;
  fail_whole(*failure);
}

/// Room that is set aside for a starving job yields to one that outranks it. The hold then waits for more.
template <typename Place>
bool Attempt::place_over_holds(const Rights& rights, const Place& place) {
  Transaction transaction(context_.ledger);
  if (!lift_outranked_holds(context_, rights, transaction)) return false;
  agenda_.park(job_, Cure::Anything);
  const Transaction::Mark lifted = transaction.mark();
  if (!place(transaction)) return false;
  for (Transaction::Mark entry = 0; entry < lifted; ++entry) transaction.put_back(entry);
  return !commit(transaction);
}

Attempt::Outcome Attempt::commit(Transaction& transaction) {
  SharedWait fault = tools_.committer.commit(transaction, decision_);
  return fault ? Outcome({std::move(fault), Cure::Anything}) : std::nullopt;
}

void Attempt::fail_whole(const Failure& failure) {
  make_all_wait(context_, job_, failure.wait);
  stall(failure);
}

/// The job could not start.
void Attempt::stall(const Failure& failure) {
  if (context_.has_started(job_)) {
    agenda_.park(job_, failure.cure);
    return;
  }
  job_.wait = failure.wait;
  enqueuer_.revoke_if_hopeless(job_, failure);
  if (failure.cure == Cure::OwnChange) return;
  if (evictor_.relieve_starvation(job_)) {
    agenda_.wake(job_);
    return;
  }
  agenda_.park(job_, failure.cure);
  hold_up_queue();
}

/// The gang starts wherever it fits first, which need not be where room is held for it.
void Attempt::resume_set_aside() {
  const std::vector held(job_.held.begin(), job_.held.end());
  if (!context_.may_run(held) || job_.progress.starves_at <= context_.now()) {
    release_holds(tools_, held);  // Its next turn plans afresh, before any later job's.
    return;
  }
  Transaction transaction(context_.ledger);
  for (Pod* pod : held) transaction.unplace(*pod);
  Outcome failure = place_in_free_room(tools_, Party::all_of(held), transaction);
  if (!failure) failure = commit(transaction);
  if (!failure) return;
  transaction.undo_to(0);

  const SharedWait wait =
      reworded(*failure->wait, concat(failure->wait->message, "; room is being set aside for it"));
  for (Pod* pod : held) context_.set_wait(*pod, wait);
  make_all_wait(context_, job_, wait);
  agenda_.park(job_, Cure::Anything);
  hold_up_queue();
}

/// A Binding cannot be undone, so the members that were bound are deleted.
void Attempt::roll_back() {
  Transaction transaction(context_.ledger);
  for (Pod* pod : job_.bound) transaction.set_state(*pod, PodState::Terminating);
  tools_.committer.commit(transaction, decision_, [](const Pod& /*pod*/) {
    return "rolled back: only part of its gang was bound, and the rest could not follow";
  });
}

}  // namespace scoria::host
