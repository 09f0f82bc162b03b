#include "core/engine/ingest/job_lifecycle.hpp"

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

/// With none placed. It then starts over, from admission.
bool has_lost_its_pods(const Job& job) {
  return job.progress.has_run && job.count(PodState::Terminating) == 0 && !enough_scheduled(job);
}

bool lacks_pods(const EngineContext& context, const Job& job) {
  return job.view.waiting == 0 || !context.viability(job).ok();
}

GroupPhase phase_of(const Job& job) {
  if (completed(job)) return GroupPhase::Completed;
  if (job.pending_reason && job.running > 0 && job.count(PodState::Terminating) == 0)
    return GroupPhase::Unknown;
  if (enough_scheduled(job)) return GroupPhase::Running;
  return job.admitted ? GroupPhase::Inqueue : GroupPhase::Pending;
}

}  // namespace

void begin_probation(EngineContext& context, Job& job) {
  job.revoke_admission();
  job.progress.on_probation = true;
  // One that never got its pods lets the others have their turn first.
  job.progress.admission_ends =
      lacks_pods(context, job) ? context.wake_after(context.settings.admission_timeout, job) : context.now();
}

bool must_roll_back(const EngineContext& context, const Job& job) {
  const std::optional<Millis>& due = job.progress.rolls_back_at;
  return due && *due <= context.now() && !job.bound.empty() && !context.whole(job);
}

void make_all_wait(EngineContext& context, Job& job, const SharedPendingReason& pending_reason) {
  job.pending_reason = context.has_started(job) ? nullptr : pending_reason;
  for (Pod* pod : job.pending) context.set_pending_reason(*pod, pending_reason);
  for (Pod* pod : job.at_queue_gate > 0 ? std::span(job.pods) : std::span<Pod*>()) {
    if (pod->waits_at_queue_gate()) context.set_pending_reason(*pod, pending_reason);
  }
  job.progress.spent = true;
}

void JobLifecycle::review(Job& job) {
  context_.report(job);
  if (job.pods.empty() && !job.group) {
    jobs_.drop(job);
    return;
  }
  if (jobs_.review_queue(job)) return;
  // Another scheduler's group reserves nothing here, and waits for nothing.
  if (job.pods.empty() && (context_.settings.trial || context_.others_pods.contains(job.key))) {
    job.phase = GroupPhase::Completed;
  }
  const bool whole = context_.has_started(job);
  const bool done = completed(job);
  if (done || whole) {
    job.pending_reason.reset();
    job.progress.starves_at.reset();
  }
  update_admission(job, whole);
  update_rollback(job, whole);
  job.phase = phase_of(job);
  context_.recompute(job);
  update_reservation(job);

  if (must_roll_back(context_, job)) return scheduling_queue_.offer(job);
  if (job.progress.spent || done || (whole && job.pending.empty() && job.at_queue_gate == 0)) return;
  const SharedPendingReason pending_reason = blocker(job);
  if (!pending_reason) return scheduling_queue_.offer(job);

  make_all_wait(context_, job, pending_reason);
  job.phase = phase_of(job);
  if (job.queue->set_aside_for == &job) {
    job.queue->set_aside_for = nullptr;  // Its holds are now a claim that has expired.
    context_.signals.room_freed = true;
  }
}

void JobLifecycle::update_admission(Job& job, bool whole) {
  Progress& progress = job.progress;
  if (job.placed() > 0) {
    job.admitted = true;
    progress.on_probation = false;
    progress.has_run |= whole && job.placed() == job.count(PodState::Bound);
  } else if (completed(job) || has_lost_its_pods(job)) {
    job.revoke_admission();
    progress.has_run = false;
  }

  const bool squats = context_.settings.admission_timeout > 0 && job.admitted && job.placed() == 0 &&
                      !whole && !job.unmet.empty();
  if (!squats && !progress.on_probation) {
    progress.admission_ends.reset();
  } else if (!progress.admission_ends) {
    progress.admission_ends = context_.wake_after(context_.settings.admission_timeout, job);
  } else if (squats && *progress.admission_ends <= context_.now()) {
    begin_probation(context_, job);
  } else if (*progress.admission_ends <= context_.now() && lacks_pods(context_, job)) {
    // Its controller makes pods only once it is admitted, so it could never earn admission by starting.
    progress.on_probation = false;
    progress.admission_ends.reset();
  }
}

/// A job that has started could otherwise keep others out for good with minResources that it never uses.
void JobLifecycle::update_reservation(Job& job) {
  std::optional<Millis>& ends = job.progress.reservation_ends;
  if (context_.settings.admission_timeout == 0 || job.placed() == 0 || job.reserved.empty()) {
    ends.reset();
  } else if (!ends) {
    ends = context_.wake_after(context_.settings.admission_timeout, job);
  } else if (*ends <= context_.now()) {
    ends.reset();
    job.forfeit_reservation();
    context_.recompute(job);
  }
}

void JobLifecycle::update_rollback(Job& job, bool whole) {
  std::optional<Millis>& due = job.progress.rolls_back_at;
  if (job.progress.has_run || job.count(PodState::Binding) + job.count(PodState::Bound) == 0) {
    due.reset();
  } else if (!whole && !due && context_.settings.gang_timeout > 0) {
    due = context_.wake_after(context_.settings.gang_timeout, job);
  }
}

SharedPendingReason JobLifecycle::blocker(Job& job) {
  if (!job.group && !job.implicit_spec.implicit)
    return make_pending_reason(PendingCause::Gang, concat("PodGroup ", job.full_name(), " does not exist"));
  if (job.group && !job.group->problem.empty()) {
    return make_pending_reason(PendingCause::Gang,
                               concat("PodGroup ", job.full_name(), " cannot be read: ", job.group->problem));
  }
  const Queue& queue = *job.queue;
  if (SharedPendingReason pending_reason = jobs_.queue_refusal(job)) return pending_reason;
  if (!queue.problem.empty()) return make_pending_reason(PendingCause::Queue, queue.problem);
  if (!queue.children.empty()) {
    return make_pending_reason(
        PendingCause::Queue,
        concat("queue ", queue.name, " has child queues, so it takes no jobs of its own"));
  }

  RuleSet rules = queue.object.rules;
  if (job.group) rules.add(job.group->rules);
  rules.add(Rule::Gang, job.min_member > 1);
  if (SharedPendingReason pending_reason = context_.unimplemented(rules, "the job")) return pending_reason;

  const Millis owner_due = job.progress.first_seen + context_.settings.owner_wait;
  if (owner_due > context_.now() && jobs_.awaits_owner(job)) {
    context_.wake_after(owner_due - context_.now(), job);
    return make_pending_reason(PendingCause::Gang,
                               "the pod's owner, which may make it part of a gang, has not been seen yet");
  }
  if (owner_due > context_.now() && jobs_.awaits_namespace(job)) {
    context_.wake_after(owner_due - context_.now(), job);
    job.space->awaited = true;
    return make_pending_reason(PendingCause::Queue,
                               "its namespace, which may name its queue, has not been seen yet");
  }
  if (job.progress.held_whole && job.queue->set_aside_for != &job) {
    return make_pending_reason(PendingCause::Eviction,
                               "its gang starts once the pods that are being evicted for it have gone");
  }
  return nullptr;
}

}  // namespace scoria::host
