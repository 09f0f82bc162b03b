#include "core/engine/time/reserver.hpp"

#include "core/engine/preemption/eviction_check.hpp"
#include "core/engine/time/forecast.hpp"
#include "core/engine/time/start_plan.hpp"

namespace scoria::host {
namespace {

constexpr Millis pause_after_vain_plan = 60'000;
constexpr Millis pause_for_binds = 1000;
constexpr Millis pause_for_protection = 60'000;

/// A reservation admits its job, which must not lift a limit that its minResources alone are above.
bool can_never_be_admitted(const Cluster& cluster, const Job& job) {
  const auto is_too_much = [&](Amount wanted) {
    for (const Queue* queue = job.queue; queue != nullptr; queue = queue->parent) {
      if (queue->object.capability.find(wanted.resource).value_or(Quantity::unlimited()) < wanted.quantity)
        return true;
    }
    return !cluster.resources.may_be_unlisted(wanted.resource) &&
           cluster.total[wanted.resource] < wanted.quantity;
  };
  return !job.admitted && std::any_of(job.unmet.begin(), job.unmet.end(), is_too_much);
}

/// Two leaves are compared where their branches part.
bool is_served_before(const SchedulingQueue& order, Queue& queue, Queue& other) {
  const auto branch_of = [](Queue* leaf, const Queue& outsider) {
    while (leaf->parent != nullptr && !outsider.within(*leaf->parent)) leaf = leaf->parent;
    return leaf;
  };
  return order.keys_of(*branch_of(&queue, other)) < order.keys_of(*branch_of(&other, queue));
}

/// Whether other jobs have been promised any room.
bool has_rivals(const Timetable& timetable, const Job& job) {
  return timetable.holders().size() > (job.queue->reserved_for != nullptr ? 1U : 0U) ||
         !timetable.kept().empty();
}

}  // namespace

void Reserver::note_failure(Job& job, const SchedulingStatus& failure) {
  const PendingCause cause = failure.pending_reason->kind;
  const bool lacks_room =
      (lacks_nodes(cause) || cause == PendingCause::Quota) && failure.wake_on != WakeOn::OwnChange;
  job.queueing.failure = failure.pending_reason;
  // A job that cannot use the room that has come free for it must not keep that idle.
  if (job.reservation && lacks_room && job.reservation->awaited.empty()) step_out_of_line(job);
  if (!lacks_room || job.rejoins_line_at > context_.now()) return release(job);
  const bool is_first = Timetable::is_first(job);
  const bool was_admitted = job.admitted;
  context_.timetable.join_line(job);
  if (is_first) job.queue->served_front = job.id;
  if (is_first && !job.reservation) try_to_reserve(job);
  job.queueing.alone |= job.reservation != nullptr;
  tell_place_in_line(context_, job);
  // A job that its reservation has admitted has not yet tried to evict for its pods.
  if (job.admitted && !was_admitted) framework_.scheduling_queue.wake(job);
}

void Reserver::try_to_reserve(Job& job) {
  const Millis now = context_.now();
  const Millis timeout = context_.settings.starvation_timeout;
  if (timeout == 0 || job.plans_at > now || job.queue->blocked_front == job.id) return;
  const Millis age = now - std::min(job.created, job.first_seen);
  const auto wait_until_old = [&] { job.plans_at = context_.wakeups.wake_after(timeout - age, job); };
  // Where pods can be moved, the plan also tells a job that can never start, which must not stay first in
  // line.
  const bool is_worth_a_plan = context_.timetable.has_run_times || context_.movable.ever_any();
  if (age < timeout && (job.pods.empty() || !is_worth_a_plan)) return wait_until_old();
  if (job.pods.empty()) return admit_without_pods(job);
  if (job.pending.empty() || can_never_be_admitted(context_.cluster, job) ||
      !preemptor_.might_fit(PodSet::gang_of(job), right_to_wait(true)))
    return step_out_of_line(job);
  std::optional<Reservation> plan = plan_start(framework_, job);
  const std::optional<Reservation> regardless = !plan && has_rivals(context_.timetable, job)
                                                    ? plan_start(framework_, job, PlanScope::AllNodes)
                                                    : std::nullopt;
  if (regardless && age >= timeout && displace_younger_holders(job, *regardless))
    plan = plan_start(framework_, job);
  if (!plan && regardless) {
    if (age < timeout) return wait_until_old();
    job.queue->blocked_front = job.id;
    return;
  }
  if (!plan || plan->awaited.empty()) return step_out_of_line(job);
  if (age < timeout && !plan->wait.is_known()) return wait_until_old();
  if (Job* rival = job.queue->reserved_for) release(*rival);
  job.queue->served_front = job.id;
  adopt(job, std::move(*plan));
  // It may have borrowers from an earlier reservation, whose turn to leave only a review can decide.
  if (!job.borrowers.empty()) context_.timetable.mark_stale(job);
}

/// Busy queues may never all be without a reservation at once, so the oldest job gets the nodes that it
/// needs.
bool Reserver::displace_younger_holders(const Job& job, const Reservation& plan) {
  std::set<Job*, ByArrival> holders;
  for (const auto& [node, accelerators] : plan.nodes) {
    for (Job* holder : context_.timetable.holders_on(*context_.cluster.nodes.at(node))) {
      if (holder->queue != job.queue) holders.insert(holder);
    }
  }
  const auto must_yield = [&](const Job* holder) {
    return std::pair(holder->created, holder->id) > std::pair(job.created, job.id) &&
           !is_served_before(framework_.scheduling_queue, *holder->queue, *job.queue);
  };
  if (holders.empty() || !context_.timetable.kept().empty() || !std::ranges::all_of(holders, must_yield))
    return false;
  for (Job* holder : holders) release(*holder);
  return true;
}

/// Its controller makes the pods once it is admitted. Meanwhile its minResources keep later jobs out.
void Reserver::admit_without_pods(Job& job) {
  if (job.backing_off || !passes_once_pods_end(job)) return step_out_of_line(job);
  JobLifecycle::approve(job);
  JobLifecycle::admit(job);
}

bool Reserver::passes_once_pods_end(Job& job) {
  if (can_never_be_admitted(context_.cluster, job)) return false;
  // The search knows only bound pods, but those on their way to a node will end too.
  Transaction trial(context_.ledger);
  const std::unordered_set<Pod*>& starting = context_.ledger.starting();
  for (Pod* pod : std::set<Pod*, ByArrival>(starting.begin(), starting.end())) {
    if (end_of(context_, *pod)) trial.remove_tentatively(*pod);
  }
  return preemptor_.passes(job, right_to_wait(), [&] { return framework_.placer.admit(job); });
}

void Reserver::step_out_of_line(Job& job) {
  context_.timetable.leave_line(job);
  job.rejoins_line_at = context_.wakeups.wake_after(context_.settings.starvation_timeout, job);
}

void Reserver::release(Job& job) {
  if (!job.reservation) return;
  context_.timetable.release(job);
  context_.lifecycle.recompute(job);
  framework_.scheduling_queue.touch(job);
  tell_place_in_line(context_, job);
}

void Reserver::adopt(Job& job, Reservation plan) {
  const bool is_new = !job.reservation;
  context_.timetable.reserve(job, std::move(plan));
  if (is_new) context_.lifecycle.admit_by_reservation(job);
  // The plan is made again when a pod that it waits for is overdue.
  const Millis now = context_.now();
  const Millis until = job.reservation->wait.until;
  for (const Millis time : {until, until + context_.settings.hold_timeout, end_loans_at(job)}) {
    if (time > now && time < unknown_end) context_.wakeups.wake_after(time - now, job);
  }
  tell_place_in_line(context_, job);
}

bool Reserver::review(Decision& decision) {
  Timetable& timetable = context_.timetable;
  timetable.drop_expired_rooms();
  const bool has_departure = timetable.take_departure();
  bool changed = false;
  if (timetable.take_stale() || has_departure) {
    for (Job* job : std::vector(timetable.holders().begin(), timetable.holders().end())) {
      const Reservation& reservation = *job->reservation;
      if (!reservation.stale && (!has_departure || reservation.improves_after > context_.now() ||
                                 !may_start_sooner(context_, *job)))
        continue;
      plan_again(*job, decision);
      changed = true;
    }
  }
  return changed || wake_first_in_line();
}

/// A parked job does not notice that it has become the first.
bool Reserver::wake_first_in_line() {
  std::set<std::string>& names = context_.timetable.changed_lines();
  if (names.empty()) return false;
  std::vector<Job*> jobs;
  std::erase_if(names, [&](const std::string& name) {
    const Queue* queue = context_.cluster.queues.find(name);
    if (queue == nullptr || queue->line.empty()) return true;
    Job* first = *queue->line.begin();
    if (!queue->ready.empty() && TriedFirst()(*queue->ready.begin(), first)) return false;
    if (queue->served_front != first->id) jobs.push_back(first);
    return true;
  });
  for (Job* job : jobs) framework_.scheduling_queue.wake(*job);
  return !jobs.empty();
}

void Reserver::plan_again(Job& job, Decision& decision) {
  if (job.pending.empty() || !job.held.empty() || context_.gangs.whole(job) || !job.queue->in_tree)
    return release(job);
  std::erase_if(job.borrowers,
                [this](const std::string& uid) { return !context_.cluster.pods.contains(uid); });
  const Wait before = job.reservation->wait;
  const bool must_plan = job.reservation->stale;
  std::optional<Reservation> plan = plan_start(framework_, job);
  // The sums can lead the search astray where rules are in the way, and must not cost the job its nodes.
  if (must_plan && (!plan || plan->wait > before)) {
    std::optional<Reservation> in_place = plan_start(framework_, job, PlanScope::OwnNodes);
    if (in_place && (!plan || in_place->wait <= plan->wait)) plan = std::move(in_place);
  }
  if (!must_plan && (!plan || plan->wait >= before)) {
    job.reservation->improves_after = context_.now() + pause_after_vain_plan;
    return;
  }
  if (!plan) return release(job);
  adopt(job, std::move(*plan));
  if (job.reservation->awaited.empty()) framework_.scheduling_queue.wake(job);
  if (end_loans_at(job) <= context_.now()) end_loans(job, decision);
}

/// Where the start is promised, the borrowers go early enough to have left by then.
Millis Reserver::end_loans_at(const Job& job) const {
  const Reservation& reservation = *job.reservation;
  std::optional<Millis> grace;
  bool others_are_leaving = true;
  for (const Pod* pod : reservation.awaited) {
    if (borrows_from(*pod, job)) {
      grace = std::max(grace.value_or(0), context_.settings.grace_for_victim(pod->object.grace_period));
    } else {
      others_are_leaving &= pod->state() == PodState::Terminating;
    }
  }
  return grace && (reservation.promised || others_are_leaving) ? reservation.wait.until - *grace
                                                               : unknown_end;
}

/// A borrower's gang may free further room, so the largest goes first, and the next plan decides on the
/// others.
void Reserver::end_loans(Job& job, Decision& decision) {
  const auto try_again_after = [&](Millis pause) { context_.wakeups.wake_after(pause, job); };
  std::vector<std::vector<Pod*>> units;
  Transaction trial(context_.ledger);
  for (Pod* pod : std::vector(job.reservation->awaited)) {
    if (!borrows_from(*pod, job)) continue;
    if (pod->job->count(PodState::Binding) > 0) return try_again_after(pause_for_binds);
    std::vector<Pod*> unit = with_its_gang(context_, *pod);
    const Permission permission = context_.settings.actions.evicts()
                                      ? may_evict(context_, job, unit, EvictionKind::Borrower)
                                      : Permission::No;
    if (permission == Permission::Later) return try_again_after(pause_for_protection);
    if (permission == Permission::No) {
      // It has gained some protection since it started, so it is waited for like any other pod.
      std::erase(job.borrowers, pod->object.meta.uid);
      return context_.timetable.mark_stale(job);
    }
    for (Pod* member : unit) trial.remove_tentatively(*member);
    units.push_back(std::move(unit));
  }
  trial.undo_to(0);
  std::ranges::stable_sort(units, std::greater(), &std::vector<Pod*>::size);
  const std::string grounds = concat(job.display_name(), ": it ran in room that is reserved for that job");
  for (const std::vector<Pod*>& unit : units) {
    context_.timetable.note_displaced(unit.front()->job->key, context_.now());
    evict_pods(framework_, unit, EvictionKind::Borrower, grounds, decision);
    if (unit.size() > 1) return;
  }
}

}  // namespace scoria::host
