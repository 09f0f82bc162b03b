#include "core/engine/queue/enqueuer.hpp"

#include <ranges>

#include "core/engine/ingest/job_lifecycle.hpp"
#include "core/engine/preemption/preemption_plan.hpp"

namespace scoria::host {

std::optional<Failure> Enqueuer::admit(Job& job) {
  if (!framework_.placer.admit(job).ok()) {
    const EvictionScope scope = preemptor_.scope_for_admission(job);
    const bool deserves = within_share(job, job.unmet);
    if (!fits(job, scope) && !(deserves && fits_without_borrowers(job, scope))) {
      const QuotaStatus answer = framework_.placer.admit(job, true);
      return Failure{make_pending_reason(PendingCause::Quota, answer.message, answer.more_nodes_help),
                     scope.any() || deserves ? WakeOn::Anything : WakeOn::Room};
    }
  }
  job.approved = job.unmet;
  job.admitted = !job.progress.on_probation;
  context_.recompute(job);
  // Its queue may now borrow, so that another's job can take a reservation's place.
  context_.signals.changed |= !job.reserved.empty();
  return std::nullopt;
}

bool Enqueuer::fits(Job& job, const EvictionScope& scope) {
  const auto ask = [&] { return framework_.placer.admit(job); };
  return ask().ok() || (scope.any() && PreemptionPlan(framework_, job, scope).passes(ask));
}

/// The same for a job that is admitted, whose own reservation must not count against it.
bool Enqueuer::fits_anew(Job& job, const EvictionScope& scope) {
  if (!job.queue->in_tree || !job.queue->children.empty() || job.barred) return false;
  Resources approved;
  swap_approved(job, approved);
  const bool passed = fits(job, scope);
  swap_approved(job, approved);
  return passed;
}

/// Whether the job's queue stays within its share with all that it has reserved, and this much more.
bool Enqueuer::within_share(const Job& job, Amounts more) const {
  if (!context_.hooks.shares || !job.queue->in_tree) return false;
  Resources claim = job.queue->reserved.sums();
  claim.add(more);
  return context_.hooks.shares->claim(job, claim).ok();
}

/// Whether the other job's reservation must make way for a job that is within its share.
bool Enqueuer::yields(const Job& other, const Job& job, Resource contested) const {
  if (other.queue == job.queue || !other.reserved[contested].positive()) return false;
  if (!within_share(other, Resources())) return true;
  // A share in something else gives no right to this. Two such jobs must not displace each other for ever.
  return !other.queue->share.find(contested) && !job.progress.displaced &&
         other.queue->reserved[contested] > job.queue->reserved[contested] + job.unmet[contested];
}

/// Takes back the youngest reservations that yield, and no more than needed.
bool Enqueuer::fits_without_borrowers(Job& job, const EvictionScope& scope) {
  std::vector<std::pair<Job*, Resources>> removed;
  QuotaStatus objection = framework_.placer.admit(job);
  for (auto next = context_.reservers.rbegin();
       next != context_.reservers.rend() && objection.kind == Status::No;) {
    Job& other = **next++;
    if (!yields(other, job, objection.short_of)) continue;
    swap_approved(other, removed.emplace_back(&other, Resources()).second);
    const Resource relieved = std::exchange(objection, framework_.placer.admit(job)).short_of;
    if (objection.short_of != relieved) next = context_.reservers.rbegin();
  }
  const bool passed = !removed.empty() && fits(job, scope);
  for (auto& [other, approved] : std::views::reverse(removed)) {
    swap_approved(*other, approved);
    if (!passed || fits(job, scope)) continue;
    other->progress.displaced = true;
    deny(*other);
  }
  return passed;
}

/// As a trial, which wakes nobody.
void Enqueuer::swap_approved(Job& job, Resources& approved) {
  std::swap(job.approved, approved);
  context_.ledger.recompute(job);
}

/// A job that has pods on nodes goes on, but reserves nothing.
void Enqueuer::deny(Job& job) {
  scheduling_queue_.wake(job);
  if (job.placed() > 0) {
    job.forfeit_reservation();
  } else {
    job.revoke_admission();
  }
  context_.recompute(job);
}

bool Enqueuer::review() {
  const bool recheck = std::exchange(limits_changed_, false) && !context_.reservers.empty();
  if (!recheck && context_.unapproved.empty()) return false;
  if (recheck) {
    // Pods that were placed since may have overtaken an honest reservation, so those do not count here.
    for (Job* job : std::vector(context_.reservers.rbegin(), context_.reservers.rend())) {
      if (!job->reserved.empty() && !fits_anew(*job, {.claimant = job, .reserve_only = true})) deny(*job);
    }
  }
  std::vector<Job*> jobs(context_.unapproved.begin(), context_.unapproved.end());
  std::ranges::stable_sort(jobs, {}, &Job::created);
  for (Job* job : jobs) {
    if (job->queue->in_tree && fits_anew(*job, preemptor_.scope_for_admission(*job))) {
      job->approved.raise_to(job->unmet);
      context_.signals.changed = true;
    } else if (job->placed() > 0) {
      job->denied = job->unmet;
    } else {
      deny(*job);
    }
    scheduling_queue_.touch(*job);
    context_.recompute(*job);
  }
  return true;
}

void Enqueuer::revoke_if_hopeless(Job& job, const Failure& failure) {
  if (job.reserved.empty() || job.placed() > 0 || std::exchange(job.progress.tried_on_idle_nodes, true))
    return;
  if (context_.settings.autoscaling && failure.pending_reason->more_nodes_help) return;
  if (PreemptionPlan::might_fit_idle_nodes(framework_, job)) return;
  begin_probation(context_, job);
  context_.recompute(job);
}

}  // namespace scoria::host
