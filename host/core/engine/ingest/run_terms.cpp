#include "core/engine/ingest/run_terms.hpp"

#include "base/json/writer.hpp"
#include "core/model/stated_run_time.hpp"

namespace scoria::host {
namespace {

/// 0 stands for no limit.
Millis tighter(Millis a, Millis b) {
  return a == 0 || b == 0 ? a + b : std::min(a, b);
}

/// A Job's controller records the start only after it has made the first pods, which are no older than that.
Millis deadline_under(const RunTime& owner, const PodObject& pod) {
  return owner.limit > 0 ? pod.meta.created + owner.limit : owner.deadline;
}

/// activeDeadlineSeconds can enforce only whole seconds.
Millis limit_of_queues(const Queue& own) {
  Millis limit = 0;
  for (const Queue* queue = &own; queue != nullptr; queue = queue->parent)
    limit = tighter(limit, Wakeups::whole_second_from(queue->object.max_run_time.value_or(0)));
  return limit;
}

/// A Job's deadline can be raised. A pod that was let into reserved room by the old one then only borrows
/// that.
void turn_into_borrower(EngineContext& context, const Pod& pod, Millis earlier_end) {
  for (Job* holder : context.timetable.holders_on(*pod.allocation.node)) {
    const Wait& wait = holder->reservation->wait;
    const bool has_passed_it =
        pod.job->id > holder->id && (holder->queue == pod.job->queue ? pod.job->priority <= holder->priority
                                                                     : pod.job->queue->object.reclaimable);
    if (!has_passed_it || !context.settings.actions.evicts() || !wait.is_known() || earlier_end > wait.until)
      continue;
    holder->borrowers.insert(std::ranges::lower_bound(holder->borrowers, pod.object.meta.uid),
                             pod.object.meta.uid);
    ++context.timetable.revision;
  }
}

}  // namespace

Millis RunTerms::estimate_of(const Pod& pod, const RunTime* owner) const {
  for (const Value object : {Value(pod.view.object), Value(pod.job->view.object)}) {
    const StatedEstimate stated = stated_estimate(object);
    if (stated.time > 0) return stated.time;
    if (!stated.unreadable || !pod.object.node_name.empty()) continue;
    context_.warn("v1", "Pod", pod.object.meta, "UnreadableRunTime",
                  concat(stated.unreadable.key(), ": ", json_string(stated.unreadable.text()),
                         " is not a duration of up to a year, such as 90m or 48h, so it is left out"));
  }
  return owner != nullptr ? owner->estimate : 0;
}

RunTime RunTerms::run_time_of(const Pod& pod) const {
  const PodObject& object = pod.object;
  const RunTime* owner = owners_.empty() ? nullptr : find_in(owners_, object.owner_uid);
  // A queue's limit holds for the pods that are placed while it has that.
  const bool is_placed = !object.node_name.empty() || pod.state() > PodState::Held;
  const Millis by_queue = is_placed ? tighter(object.queue_time_limit, pod.queue_time_limit)
                          : object.owner_is_daemon_set ? 0
                                                       : limit_of_queues(*pod.job->queue);
  return {.limit = tighter(object.time_limit, by_queue),
          .deadline = owner != nullptr ? deadline_under(*owner, object) : 0,
          .estimate = estimate_of(pod, owner)};
}

void RunTerms::update(Pod& pod) {
  const RunTime run_time = run_time_of(pod);
  const Millis latest_end = is_really_placed(pod) ? pod.gone_by(pod.start_time()) : unknown_end;
  const bool changed = std::exchange(pod.run_time, run_time) != run_time;
  if (latest_end < unknown_end && pod.gone_by(pod.start_time()) > latest_end)
    turn_into_borrower(context_, pod, latest_end);
  const Millis until_deadline =
      run_time.deadline > 0 ? std::max<Millis>(run_time.deadline - pod.object.meta.created, 1) : 0;
  pod.view.time_limit = tighter(run_time.limit, until_deadline);
  pod.view.expected_run_time = run_time.estimate;
  context_.timetable.has_run_times |= run_time != RunTime();
  const bool movable =
      std::ranges::any_of(context_.hooks.movers, [&pod](const auto& rule) { return rule->movable(pod); });
  if (std::exchange(pod.movable, movable) != movable && pod.state() == PodState::Bound) {
    context_.movable.track(pod);
    context_.wakeups.workload_changed();
  }
  // A pod that is out of the ledger is about to be entered, which tells everyone.
  if (!changed || pod.state() == PodState::Ignored) return;
  scheduling_queue_.wake(*pod.job);
  if (pod.state() <= PodState::Pending) pod.shape.reset();  // A plugin may sign its run time.
  context_.timetable.pod_changed(pod, pod.allocation.node);
  if (!takes_room(pod.state())) return;
  context_.cluster.nodes.log().note(pod.allocation.node->index);
  context_.timetable.note_departure();
}

void RunTerms::apply(const OwnerObject& owner) {
  const RunTime* known = find_in(owners_, owner.uid);
  if (owner.run_time == (known != nullptr ? *known : RunTime())) return;
  owners_.insert_or_assign(owner.uid, owner.run_time);
  const std::string key =
      Job::key_of(GroupApi::Volcano, owner.namespace_name, implicit_group_name(owner.uid));
  if (const Job* job = find_in(context_.cluster.jobs, key)) {
    for (Pod* pod : job->pods) update(*pod);
  } else if (!context_.cluster.pods.empty()) {
    changed_owners_.try_emplace(owner.uid);
  }
}

void RunTerms::settle(bool new_tree) {
  if (new_tree || !changed_owners_.empty()) {
    for (auto& [uid, pod] : context_.cluster.pods) {
      if (pod.job != nullptr && (new_tree || changed_owners_.contains(pod.object.owner_uid))) update(pod);
    }
    changed_owners_ = {};
  }
  // The jobs that were parked before did not know that pods can be moved.
  if (context_.movable.ever_any() && !std::exchange(saw_movable_pod_, true)) scheduling_queue_.wake_all();
}

}  // namespace scoria::host
