#include "core/engine/preemption/preemptor.hpp"

#include "core/engine/gang/gang_placer.hpp"
#include "core/engine/preemption/nominations.hpp"

namespace scoria::host {

EvictionScope Preemptor::scope_for(const Job& job, Amounts claim) const {
  if (!job.may_preempt) return {&job};
  const Actions& actions = context_.settings.actions;
  ShareHook* shares = context_.hooks.shares.get();
  return {.preemptor = &job,
          .preempt = actions.preempt && job.queue->jobs_by_priority.begin()->first < job.priority,
          .reclaim = actions.reclaim && shares != nullptr && shares->claim(job, claim).ok()};
}

EvictionScope Preemptor::scope_for_admission(const Job& job) const {
  const bool may = job.pending.empty() || std::ranges::any_of(job.pending, &Pod::may_preempt);
  return may ? scope_for(job, job.unmet) : EvictionScope{&job};
}

EvictionScope Preemptor::scope_for_pod(Pod& pod) const {
  return pod.may_preempt ? scope_for(*pod.job, framework_.shapes.of(pod)->least_charge)
                         : EvictionScope{pod.job};
}

/// Which pods the gang will start with is not known yet, so the plan checks its share again when it is.
EvictionScope Preemptor::scope_for_gang(const Job& job) const {
  std::vector<const Shape*> shapes;
  for (Pod* pod : job.pending) {
    const Shape* shape = framework_.shapes.of(*pod).get();
    const auto alike = [shape](const Shape* other) {
      return other == shape || other->least_charge == shape->least_charge;
    };
    if (pod->may_preempt && std::ranges::none_of(shapes, alike)) shapes.push_back(shape);
  }
  const int32_t copies = shapes.size() == 1 ? std::max(job.min_member - job.view.started, 1) : 1;
  EvictionScope scope{&job};
  for (const Shape* shape : shapes) {
    Resources claim;
    for (const auto [resource, quantity] : shape->least_charge) claim.add(resource, quantity * copies);
    scope = scope_for(job, claim);
    if (scope.reclaim) break;
  }
  return scope;
}

bool Preemptor::evict(Job& job, Pod* pod, const EvictionScope& scope, SchedulingStatus& failure,
                      Decision& decision) {
  if (!scope.any() || failure.wake_on == WakeOn::OwnChange) return false;
  failure.wake_on = WakeOn::Anything;
  std::string_view remark;
  if (job.preempts_again_at > context_.now()) return false;
  if (plan_and_commit(job, pod, scope, remark, decision)) return true;
  if (!remark.empty())
    failure.pending_reason =
        reworded(*failure.pending_reason, concat(failure.pending_reason->message, "; ", remark));
  return false;
}

bool Preemptor::plan_and_commit(Job& job, Pod* pod, const EvictionScope& scope, std::string_view& remark,
                                Decision& decision) {
  if (std::exchange(commits_seen_, framework_.committer.commits()) != framework_.committer.commits())
    forget_failures();
  std::optional<Search> search;
  if (pod != nullptr && stands_alone(*pod) && job.admitted && !context_.settings.slow) {
    search.emplace(framework_.shapes.of(*pod), job.queue, job.priority, job.namespace_name,
                   pod->object.priority_class, scope.reserve_only);
    if (const auto known = failures_.find(*search); known != failures_.end()) {
      remark = known->second;
      return false;
    }
  }
  const bool starts = !context_.gangs.whole(job);
  for (EvictionScope tried = scope; tried.any(); tried.reclaim = false) {
    PreemptionPlan plan(framework_, job, tried);
    if (pod != nullptr ? plan.place_one(*pod) : plan.place_gang()) {
      plan.commit(decision);
      Reservations::plan_committed(job, starts);
      return true;
    }
    remark = plan.remark();
    if (!plan.exceeded_share()) break;  // Otherwise preemption alone may still do.
  }
  if (search) failures_.emplace(std::move(*search), remark);
  return false;
}

bool Preemptor::relieve_starvation(Job& job) {
  if (context_.settings.starvation_timeout == 0) return false;
  if (!job.starves_at) context_.lifecycle.restart_starvation_timer(job);
  const Job* rival = job.queue->set_aside_for;
  if (job.starves_at > context_.now() || (rival != nullptr && rival->priority >= job.priority)) return false;
  context_.lifecycle.restart_starvation_timer(job);

  const EvictionScope scope{.preemptor = &job, .reserve_only = true};
  if (!job.admitted) {
    if (!PreemptionPlan(framework_, job, scope).passes([&] { return framework_.placer.admit(job); }))
      return false;
    JobLifecycle::approve(job);
  }
  if (job.pods.empty()) {
    // Its controller makes the pods once it is admitted. Meanwhile its reservation keeps later jobs out.
    JobLifecycle::admit(job);
    return job.admitted;
  }
  Decision nothing;
  std::string_view remark;
  Pod* only_pod = job.pending.size() == 1 && job.min_member <= 1 ? *job.pending.begin() : nullptr;
  if (!plan_and_commit(job, only_pod, scope, remark, nothing)) return false;
  if (rival != nullptr) release_holds(framework_, std::vector(rival->held.begin(), rival->held.end()));
  Reservations::set_aside(job);
  return true;
}

}  // namespace scoria::host
