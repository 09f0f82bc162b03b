#include "core/engine/ingest/job_reviewer.hpp"

namespace scoria::host {

void make_all_wait(EngineContext& context, Job& job, const SharedPendingReason& pending_reason) {
  job.pending_reason = context.gangs.has_started(job) ? nullptr : pending_reason;
  for (Pod* pod : job.pending) context.set_pending_reason(*pod, pending_reason);
  for (Pod* pod : job.at_queue_gate > 0 ? std::span(job.pods) : std::span<Pod*>()) {
    if (pod->waits_at_queue_gate()) context.set_pending_reason(*pod, pending_reason);
  }
  job.queueing.spent = true;
}

void JobReviewer::review(Job& job) {
  context_.report(job);
  context_.accounting.review(job);
  if (!context_.timetable.kept_for(job).empty()) review_kept_room(job);
  if (job.pods.empty() && (!job.group || job.group->api == GroupApi::Workload)) {
    jobs_.drop(job);
    return;
  }
  if (jobs_.review_queue(job)) return;
  context_.victim_log.counts_changed(job);
  review_holds(job);
  // Another scheduler's group reserves nothing here, and waits for nothing.
  if (job.pods.empty() && (context_.settings.trial || context_.others_pods.contains(job.key))) {
    JobLifecycle::left_to_others(job);
  }
  const bool has_work = context_.lifecycle.advance(job);
  if (context_.lifecycle.must_roll_back(job) || job.eviction_unfinished) return scheduling_queue_.offer(job);
  if (!has_work) release(job);
  if (job.queueing.spent || !has_work) return;
  const SchedulingStatus status = check_ready(job);
  if (status.ok()) return scheduling_queue_.offer(job);

  make_all_wait(context_, job, status.pending_reason);
  JobLifecycle::update_phase(job);
  context_.accounting.review(job);
  release(job);
}

void JobReviewer::release(Job& job) {
  context_.timetable.leave_line(job);
  if (!job.reservation) return;
  context_.timetable.release(job);
  context_.lifecycle.recompute(job);
}

void JobReviewer::review_kept_room(const Job& job) {
  // A gang that is ending, or that is whole without the member, needs no replacement.
  if (job.bound.empty() || context_.gangs.whole(job))
    context_.timetable.drop_kept_rooms(job, KeptRoom::LostMember);
  if (job.pending.empty()) context_.timetable.drop_kept_rooms(job, KeptRoom::Claimant);
}

/// A job that has lost a pod may no longer be able to start with those that are nominated.
void JobReviewer::review_holds(const Job& job) {
  if (!job.held.empty() && !context_.gangs.whole(job)) context_.holds.mark_due(job);
}

SchedulingStatus JobReviewer::check_ready(Job& job) {
  if (!job.group && !job.implicit_spec.implicit)
    return must_wait(PendingCause::Gang, concat("PodGroup ", job.full_name(), " does not exist"));
  if (job.group && !job.group->problem.empty()) {
    return must_wait(PendingCause::Gang,
                     concat("PodGroup ", job.full_name(), " cannot be read: ", job.group->problem));
  }
  const Queue& queue = *job.queue;
  if (SchedulingStatus status = jobs_.check_namespace(job); !status.ok()) return status;
  if (!queue.problem.empty()) return must_wait(PendingCause::Queue, queue.problem);
  if (!queue.children.empty()) {
    return must_wait(PendingCause::Queue,
                     concat("queue ", queue.name, " has child queues, so it takes no jobs of its own"));
  }

  RuleSet rules = queue.object.rules;
  if (job.group) rules.add(job.group->rules);
  rules.add(Rule::Gang, job.min_member > 1);
  if (SchedulingStatus status = context_.check_implemented(rules, "the job"); !status.ok()) return status;

  const Millis owner_due = job.first_seen + context_.settings.owner_wait;
  if (owner_due > context_.now() && jobs_.awaits_owner(job)) {
    context_.wakeups.wake_after(owner_due - context_.now(), job);
    return must_wait(PendingCause::Gang,
                     "the pod's owner, which may make it part of a gang, has not been seen yet");
  }
  if (owner_due > context_.now() && jobs_.awaits_namespace(job)) {
    context_.wakeups.wake_after(owner_due - context_.now(), job);
    job.space->awaited = true;
    return must_wait(PendingCause::Queue, "its namespace, which may name its queue, has not been seen yet");
  }
  if (job.held_whole) {
    return must_wait(PendingCause::Eviction,
                     "its gang starts once the pods that are being evicted for it have gone");
  }
  return {};
}

}  // namespace scoria::host
