#include "core/engine/queue/enqueuer.hpp"

#include <ranges>

namespace scoria::host {

SchedulingStatus Enqueuer::admit(Job& job) {
  if (!framework_.placer.admit(job).ok()) {
    const EvictionRights rights = rights_for_admission(job);
    // A job that is backing off reserves nothing, so whoever it displaced would return at once.
    const bool deserves = !job.backing_off && within_share(job, job.unmet);
    if (!fits(job, rights) && !(deserves && fits_without_borrowers(job, rights))) {
      const QuotaStatus status = framework_.placer.admit(job, true);
      return SchedulingStatus(
          make_pending_reason(PendingCause::Quota, status.message, status.more_nodes_help),
          WakeOn::Room | new_victims(rights) |
              (deserves ? WakeOn::Placement | WakeOn::Shares : WakeOn::OwnChange));
    }
  }
  JobLifecycle::approve(job);
  JobLifecycle::admit(job);
  context_.lifecycle.recompute(job);
  // Its queue may now borrow, so that another's job can take a reservation's place.
  if (!job.reserved.empty()) context_.wakeups.workload_changed();
  return {};
}

EvictionRights Enqueuer::rights_for_admission(const Job& job) const {
  return rights_of(context_, job, std::vector(job.pending.begin(), job.pending.end()), job.unmet);
}

bool Enqueuer::fits(Job& job, const EvictionRights& rights) {
  const auto ask = [&] { return framework_.placer.admit(job); };
  return ask().ok() || preemptor_.passes(job, rights, ask);
}

/// Whether an admitted job fits the limits, when its own reservation does not count against it.
bool Enqueuer::fits_anew(Job& job, const EvictionRights& rights) {
  if (!job.queue->in_tree || !job.queue->children.empty() || job.barred) return false;
  Resources approved;
  context_.lifecycle.swap_approved(job, approved);
  const bool passed = fits(job, rights);
  context_.lifecycle.swap_approved(job, approved);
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
  return !other.queue->share.find(contested) && !job.queueing.displaced &&
         other.queue->reserved[contested] > job.queue->reserved[contested] + job.unmet[contested];
}

/// Takes back the youngest reservations that yield, and no more than needed.
bool Enqueuer::fits_without_borrowers(Job& job, const EvictionRights& rights) {
  std::vector<std::pair<Job*, Resources>> removed;
  QuotaStatus objection = framework_.placer.admit(job);
  for (auto next = context_.lifecycle.reservers().rbegin();
       next != context_.lifecycle.reservers().rend() && objection.kind == Status::No;) {
    Job& other = **next++;
    if (!yields(other, job, objection.short_of)) continue;
    context_.lifecycle.swap_approved(other, removed.emplace_back(&other, Resources()).second);
    const Resource relieved = std::exchange(objection, framework_.placer.admit(job)).short_of;
    if (objection.short_of != relieved) next = context_.lifecycle.reservers().rbegin();
  }
  const bool passed = !removed.empty() && fits(job, rights);
  for (auto& [other, approved] : std::views::reverse(removed)) {
    context_.lifecycle.swap_approved(*other, approved);
    if (!passed || fits(job, rights)) continue;
    other->queueing.displaced = true;
    deny(*other);
  }
  return passed;
}

void Enqueuer::deny(Job& job) {
  framework_.scheduling_queue.wake(job);
  context_.lifecycle.deny(job);
}

bool Enqueuer::review() {
  const bool recheck = std::exchange(limits_changed_, false) && !context_.lifecycle.reservers().empty();
  if (!recheck && context_.lifecycle.unapproved().empty()) return false;
  if (recheck) {
    // Pods that were placed since may have overtaken an honest reservation, so those do not count here.
    for (Job* job :
         std::vector(context_.lifecycle.reservers().rbegin(), context_.lifecycle.reservers().rend())) {
      if (!job->reserved.empty() && !fits_anew(*job, right_to_wait())) deny(*job);
    }
  }
  std::vector<Job*> jobs(context_.lifecycle.unapproved().begin(), context_.lifecycle.unapproved().end());
  std::ranges::stable_sort(jobs, {}, &Job::created);
  for (Job* job : jobs) {
    if (job->queue->in_tree && fits_anew(*job, rights_for_admission(*job))) {
      JobLifecycle::approve_growth(*job);
      context_.wakeups.workload_changed();
    } else if (job->placed() > 0) {
      JobLifecycle::deny_growth(*job);
    } else {
      deny(*job);
    }
    framework_.scheduling_queue.touch(*job);
    context_.lifecycle.recompute(*job);
  }
  return true;
}

void Enqueuer::revoke_if_hopeless(Job& job, const SchedulingStatus& failure) {
  if (job.reserved.empty() || job.placed() > 0 || std::exchange(job.queueing.tried_on_idle_nodes, true))
    return;
  if (context_.settings.autoscaling && failure.pending_reason->more_nodes_help) return;
  if (preemptor_.might_fit_idle_nodes(job)) return;
  context_.lifecycle.back_off(job);
  context_.lifecycle.recompute(job);
}

}  // namespace scoria::host
