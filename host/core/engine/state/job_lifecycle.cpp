#include "core/engine/state/job_lifecycle.hpp"

namespace scoria::host {
namespace {

int32_t finished_pods(const Job& job) {
  return job.count(PodState::Succeeded) + job.count(PodState::Failed);
}

bool enough_scheduled(const Job& job) {
  const int32_t scheduled =
      job.count(PodState::Bound) + job.count(PodState::Terminating) + finished_pods(job);
  return scheduled >= std::max(job.min_member, 1);
}

bool completed(const Job& job) {
  const int32_t unfinished = job.placed() + job.count(PodState::Terminating) + job.count(PodState::Pending) +
                             job.count(PodState::Gated);
  return unfinished == 0 && (job.phase == GroupPhase::Completed || enough_scheduled(job));
}

/// Whether a job with no placed pod has run before, and so must start over from admission.
bool has_lost_its_pods(const Job& job) {
  return job.has_run && job.count(PodState::Terminating) == 0 && !enough_scheduled(job);
}

GroupPhase phase_of(const Job& job) {
  if (completed(job)) return GroupPhase::Completed;
  if (job.pending_reason && job.running > 0 && job.count(PodState::Terminating) == 0)
    return GroupPhase::Unknown;
  if (enough_scheduled(job)) return GroupPhase::Running;
  return job.admitted ? GroupPhase::Inqueue : GroupPhase::Pending;
}

/// The amounts of `old` in those resources that `wanted` lists. Two clusters number them differently.
Resources renumbered(Amounts old, const ResourceTable& old_names, Amounts wanted,
                     const ResourceTable& names) {
  NameMap<Quantity> by_name;
  for (const auto [resource, quantity] : old) by_name.emplace(old_names.name(resource), quantity);
  Resources amounts;
  for (const Amount amount : wanted) {
    if (const Quantity* quantity = find_in(by_name, names.name(amount.resource)))
      amounts.add(amount.resource, *quantity);
  }
  return amounts;
}

void revoke_admission(Job& job) {
  job.admitted = false;
  job.approved.clear();
  job.denied.clear();
}

void forfeit_reservation(Job& job) {
  job.approved.clear();
  job.denied = job.unmet;
}

/// A gang is also short after its minimum has been raised. One that was found short may have been so edited.
bool has_lost_a_member(const Job& job) {
  if (job.whole_with > 0) return job.view.started < job.whole_with;
  return Value(job.view.object)["metadata"]["generation"].integer().value_or(1) <= 1;
}

}  // namespace

void JobLifecycle::group_first_seen(Job& job, GroupPhase phase) {
  revoke_admission(job);
  job.phase = phase;
  job.admitted = phase != GroupPhase::Pending && phase != GroupPhase::Completed;
  job.has_run |= phase == GroupPhase::Running || phase == GroupPhase::Unknown;
}

void JobLifecycle::queue_changed(Job& job) {
  job.approved.clear();
  job.denied.clear();
}

void JobLifecycle::dropped(Job& job) {
  reservers_.erase(&job);
  unapproved_.erase(&job);
}

void JobLifecycle::deny(Job& job) {
  if (job.placed() > 0) {
    forfeit_reservation(job);
  } else {
    revoke_admission(job);
  }
  recompute(job);
}

void JobLifecycle::back_off(Job& job) {
  revoke_admission(job);
  job.backing_off = true;
  // One that never got its pods lets the others have their turn first.
  job.admission_ends =
      lacks_pods(job) ? wakeups_.wake_after(settings_.admission_timeout, job) : cluster_.now();
}

void JobLifecycle::admit_by_reservation(Job& job) {
  job.admitted = true;
  job.backing_off = false;
  forfeit_reservation(job);
  recompute(job);
}

void JobLifecycle::swap_approved(Job& job, Resources& approved) {
  std::swap(job.approved, approved);
  ledger_.recompute(job);
}

void JobLifecycle::recompute(Job& job) {
  if (ledger_.recompute(job)) wakeups_.room_freed();
  if (job.group) wakeups_.demand_changed();
  const auto file = [&job](std::set<Job*, ByArrival>& jobs, bool belongs) {
    if (belongs) {
      jobs.insert(&job);
    } else {
      jobs.erase(&job);
    }
  };
  // What the job no longer needs, it must ask for again.
  for (const auto [resource, approved] : Resources(job.approved))
    job.approved.add(resource, approved.beyond(job.unmet[resource] + job.allocated[resource]) * -1);
  if (job.reserved == job.unmet) job.denied.clear();
  file(reservers_, !job.reserved.empty());
  file(unapproved_, job.admitted && job.reserved != job.unmet && job.denied != job.unmet);
}

bool JobLifecycle::advance(Job& job) {
  const bool whole = gangs_.has_started(job);
  const bool done = completed(job);
  if (done || whole) {
    job.pending_reason.reset();
    job.borrowers.clear();
  }
  update_admission(job, whole);
  update_rollback(job, whole);
  update_phase(job);
  recompute(job);
  update_reservation(job);
  return !done && (!whole || !job.pending.empty() || job.at_queue_gate != 0);
}

void JobLifecycle::update_phase(Job& job) {
  job.phase = phase_of(job);
}

void JobLifecycle::update_admission(Job& job, bool whole) {
  if (job.placed() > 0) {
    job.admitted = true;
    job.backing_off = false;
    job.has_run |= whole && job.placed() == job.count(PodState::Bound);
  } else if (completed(job) || has_lost_its_pods(job)) {
    revoke_admission(job);
    job.has_run = false;
  }

  const bool idle = settings_.admission_timeout > 0 && job.admitted && job.placed() == 0 && !whole &&
                    !job.unmet.empty() && !job.reservation;
  if (!idle && !job.backing_off) {
    job.admission_ends.reset();
  } else if (!job.admission_ends) {
    job.admission_ends = wakeups_.wake_after(settings_.admission_timeout, job);
  } else if (idle && *job.admission_ends <= cluster_.now()) {
    back_off(job);
  } else if (*job.admission_ends <= cluster_.now() && lacks_pods(job)) {
    // Its controller makes pods only once it is admitted, so it could never earn admission by starting.
    job.backing_off = false;
    job.admission_ends.reset();
  }
}

/// A job that has started could otherwise keep others out for good with minResources that it never uses.
void JobLifecycle::update_reservation(Job& job) {
  std::optional<Millis>& ends = job.reservation_ends;
  if (settings_.admission_timeout == 0 || job.placed() == 0 || job.reserved.empty()) {
    ends.reset();
  } else if (!ends) {
    ends = wakeups_.wake_after(settings_.admission_timeout, job);
  } else if (*ends <= cluster_.now()) {
    ends.reset();
    forfeit_reservation(job);
    recompute(job);
  }
}

void JobLifecycle::update_rollback(Job& job, bool whole) {
  std::optional<Millis>& due = job.rolls_back_at;
  // A gang that has run may also be short because it is ending, so only a waiting replacement starts the
  // timer.
  if (whole) job.whole_with = job.view.started;
  const bool awaits_replacement =
      job.has_run && !whole && settings_.actions.evicts() && !lacks_pods(job) && has_lost_a_member(job);
  const Millis timeout = job.has_run ? settings_.replacement_timeout : settings_.gang_timeout;
  if ((job.has_run && !awaits_replacement) ||
      job.count(PodState::Binding) + job.count(PodState::Bound) == 0) {
    due.reset();
  } else if (!whole && !due && timeout > 0) {
    due = wakeups_.wake_after(timeout, job);
  }
}

bool JobLifecycle::must_roll_back(const Job& job) const {
  return job.rolls_back_at && *job.rolls_back_at <= cluster_.now() && !job.bound.empty() &&
         !gangs_.whole(job);
}

bool JobLifecycle::lacks_pods(const Job& job) const {
  return job.view.waiting == 0 || !gangs_.viability(job).ok();
}

/// A fresh engine must guess whether a gang that it finds partly bound was ever whole. The old one saw it.
void JobLifecycle::inherit_history(Job& job, const Job& old) {
  job.has_run = old.has_run || (job.has_group_status() && job.has_run);
  job.first_seen = old.first_seen;
}

void JobLifecycle::inherit(Job& job, const Job& old, const ResourceTable& old_resources) const {
  static_cast<DurableJobState&>(job) = old;
  job.approved = renumbered(old.approved, old_resources, job.unmet, cluster_.resources);
  job.denied = renumbered(old.denied, old_resources, job.unmet, cluster_.resources);
  if ((job.has_run ? settings_.replacement_timeout : settings_.gang_timeout) == 0) job.rolls_back_at.reset();
}

}  // namespace scoria::host
