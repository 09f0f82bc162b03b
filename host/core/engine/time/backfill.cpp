#include "core/engine/time/backfill.hpp"

#include "core/engine/preemption/eviction_check.hpp"
#include "core/engine/time/start_plan.hpp"

namespace scoria::host {
namespace {

/// Room is not lent for less time than this.
constexpr Millis shortest_loan = 60'000;

bool may_share_a_limit(const Job& job, const Job& holder) {
  if (holder.reservation->awaits_quota || holder.space == job.space) return true;
  for (const Queue* queue = job.queue; queue != nullptr; queue = queue->parent) {
    if (!queue->object.capability.empty() && holder.queue->within(*queue)) return true;
  }
  return false;
}

bool looks_beyond_its_node(const Pod* pod) {
  return pod->object.rules.has(Rule::PodAffinity) || pod->object.rules.has(Rule::TopologySpread);
}

SchedulingStatus kept_out(std::string message) {
  return SchedulingStatus(make_pending_reason(PendingCause::Nodes, std::move(message)), WakeOn::Room);
}

}  // namespace

SchedulingStatus Backfill::place(const Attempt& attempt, Transaction& transaction) {
  lenders_.clear();
  if (!guard_.is_active()) return attempt();
  const RoomGuard::Findings earlier = guard_.findings;
  guard_.findings.by_reservation = false;
  SchedulingStatus status = away_from_drains(attempt);
  if (status.ok()) {
    status = check_reservations(transaction, true);
  } else if (guard_.findings.by_reservation) {
    const RoomGuard::Findings found = std::exchange(guard_.findings, earlier);
    guard_.mode = RoomGuard::Mode::NoReservations;
    SchedulingStatus regardless = away_from_drains(attempt);
    guard_.mode = RoomGuard::Mode::Turn;
    // Pods that the reserved room would not serve either are not kept out of it.
    if (!regardless.ok()) return regardless;
    guard_.findings = found;
    if (check_reservations(transaction, false).ok()) status = {};
  }
  if (!status.ok()) transaction.undo_to(0);
  return status;
}

/// A node from which the pods would be drained is taken only if no other has room.
SchedulingStatus Backfill::away_from_drains(const Attempt& attempt) {
  guard_.drains = RoomGuard::Drains::Avoided;
  SchedulingStatus status = attempt();
  const bool met_any = std::exchange(guard_.drains, RoomGuard::Drains::Accepted) == RoomGuard::Drains::Met;
  return status.ok() || !met_any ? status : attempt();
}

SchedulingStatus Backfill::check_reservations(const Transaction& transaction, bool nodes_checked) {
  pods_.clear();
  for (const Transaction::Entry& entry : transaction.log()) pods_.push_back(entry.pod);
  if (SchedulingStatus status = check_kept_quota(); !status.ok()) return status;
  for (Job* holder : context_.timetable.holders()) {
    if (!is_delayed(*holder, nodes_checked) || has_other_room(*holder)) continue;
    if (may_borrow_from(*holder)) {
      lenders_.push_back(holder);
      continue;
    }
    const Reservation& reservation = *holder->reservation;
    // Where pods can be evicted, an estimate earns only a loan, so that a false one gains nothing.
    if (!context_.settings.actions.evicts() && !reservation.promised && reservation.wait.is_known() &&
        is_expected_to_end_by(reservation.wait.until))
      continue;
    guard_.note_kept_out(*holder);
    return kept_out(concat("the room or the quota that it needs is reserved for ", holder->display_name()));
  }
  return {};
}

SchedulingStatus Backfill::check_kept_quota() {
  Resources kept;
  for (const auto& [job_key, rooms] : context_.timetable.kept()) {
    for (const KeptRoom& room : job_key != job_.key ? std::span(rooms) : std::span<const KeptRoom>()) {
      // A pod that is to be replaced keeps its quota itself until it has gone.
      const Pod* pod = find_in(context_.cluster.pods, room.pod_uid);
      if (room.queue == job_.queue->name && (pod == nullptr || !takes_room(pod->state())))
        kept.add(room.charge);
    }
  }
  if (kept.empty()) return {};
  const QuotaStatus status = framework_.placer.charge(*pods_.front(), kept);
  if (status.ok() || status.more_nodes_help) return {};
  guard_.findings.kept_out = true;
  return kept_out("the quota that it needs is held for a pod that is about to come");
}

bool Backfill::is_delayed(const Job& holder, bool nodes_checked) {
  const std::vector<Reservation::Place>& places = holder.reservation->places;
  const bool has_wide_rules = !places.empty() && (looks_beyond_its_node(places.front().pod) ||
                                                  std::ranges::any_of(pods_, looks_beyond_its_node));
  // Two jobs with reservations must not keep each other from a limit that they share.
  const bool shares_limit = !job_.reservation && may_share_a_limit(job_, holder);
  if (nodes_checked && !has_wide_rules && !shares_limit) return false;
  if (std::ranges::none_of(pods_, [&](const Pod* pod) { return guard_.must_leave_room(*pod, holder); }))
    return false;
  if (has_wide_rules && !guard_.still_fits(holder, nullptr)) return true;
  const auto is_in_its_way = [&](const Pod* pod) {
    const Node& node = *pod->allocation.node;
    return std::ranges::count(context_.timetable.holders_on(node), &holder) > 0 &&
           !guard_.still_fits(holder, &node);
  };
  return (!nodes_checked && std::ranges::any_of(pods_, is_in_its_way)) ||
         (shares_limit && takes_its_quota(holder));
}

bool Backfill::takes_its_quota(const Job& holder) const {
  const Reservation& reservation = *holder.reservation;
  const auto passes = [&] {
    return framework_.placer.charge(**holder.pending.begin(), reservation.charge).ok();
  };
  if (passes()) return false;
  Transaction trial(context_.ledger);
  for (Pod* pod : reservation.awaited) trial.remove_tentatively(*pod);
  if (passes()) return false;
  // A limit that was in its way already is not these pods' doing.
  for (Pod* pod : pods_) trial.remove_tentatively(*pod);
  return passes();
}

/// Whether other nodes come free in time for the holder. Its reservation moves there after the commit.
bool Backfill::has_other_room(const Job& holder) const {
  const Reservation& reservation = *holder.reservation;
  if (!reservation.wait.is_known() || reservation.nodes.empty()) return false;
  const std::optional<Reservation> other =
      plan_start(framework_, holder, PlanScope::Unreserved, reservation.wait);
  if (!other || other->nodes.empty() || (reservation.promised && !other->promised)) return false;
  const auto is_only_expected_to_end = [&](const Pod* pod) {
    return pod->gone_by(context_.now()) > reservation.wait.until &&
           std::ranges::count(other->awaited, pod) > 0;
  };
  return !context_.settings.actions.evicts() || std::ranges::none_of(pods_, is_only_expected_to_end);
}

bool Backfill::is_expected_to_end_by(Millis time) const {
  return std::ranges::all_of(pods_, [&](const Pod* pod) {
    return std::min(pod->run_time.expected_end(context_.now()), pod->gone_by(context_.now())) <= time;
  });
}

/// Pods that are known to run too long are not started only to be evicted.
bool Backfill::may_borrow_from(const Job& holder) {
  const Wait& wait = holder.reservation->wait;
  const Pod& slowest = *std::ranges::max(pods_, {}, [](const Pod* pod) { return pod->object.grace_period; });
  const Millis grace = context_.settings.grace_for_victim(slowest.object.grace_period);
  const bool states_time =
      std::ranges::any_of(pods_, [](const Pod* pod) { return pod->run_time != RunTime(); });
  if (!context_.settings.actions.evicts() || !holder.may_preempt || !(*holder.pending.begin())->may_preempt ||
      context_.timetable.was_displaced(job_) || wait.until <= context_.now() + grace + shortest_loan ||
      (wait.is_known() && states_time && !is_expected_to_end_by(wait.until)))
    return false;
  const auto is_higher = [&](const Pod* pod) {
    return std::max(pod->priority, job_.priority) > holder.priority;
  };
  if (holder.queue == job_.queue ? std::ranges::any_of(pods_, is_higher) : !job_.queue->object.reclaimable)
    return false;
  // The replacement of a running gang's member would put the whole gang at risk.
  if (job_.placed() > std::ssize(pods_) && !can_go_alone(context_, *pods_.front())) return false;
  std::vector<Millis> scheduled;
  scheduled.reserve(pods_.size());
  for (Pod* pod : pods_) scheduled.push_back(std::exchange(pod->view.scheduled, context_.now()));
  const bool evictable = may_evict(context_, holder, pods_, EvictionKind::Borrower) == Permission::Yes;
  for (size_t i = 0; i < pods_.size(); ++i) pods_[i]->view.scheduled = scheduled[i];
  // A guard may tell apart jobs that look alike to all else.
  job_.queueing.alone |= !evictable && is_preemptable(*pods_.front());
  return evictable;
}

void Backfill::record_loans() {
  for (Job* lender : lenders_) {
    for (const Pod* pod : pods_) lender->borrowers.push_back(pod->object.meta.uid);
    std::ranges::sort(lender->borrowers);
    context_.timetable.mark_stale(*lender);
    ++context_.timetable.revision;
  }
}

}  // namespace scoria::host
