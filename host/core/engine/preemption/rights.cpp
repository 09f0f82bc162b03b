#include "core/engine/preemption/rights.hpp"

#include "core/engine/preemption/reclaim_policy.hpp"

namespace scoria::host {
namespace {

constexpr int32_t top = std::numeric_limits<int32_t>::max();
constexpr int32_t lowest = std::numeric_limits<int32_t>::min();

class PreemptPolicy final : public EvictionPolicy {
 public:
  PreemptPolicy(const Queue& queue, int32_t pod_priority) : queue_(queue), pod_priority_(pod_priority) {}

  std::optional<EvictionKind> kind() const override { return EvictionKind::Preemption; }

  /// It leaves priorities to EvictionRights::highest, so that all the queue's claimants share their caches.
  std::optional<VictimClass> least_class(const Pod& pod, ResourceMask /*lacking*/) const override {
    const Job& job = *pod.job;
    if (job.queue != &queue_ || !is_really_placed(pod) || !is_preemptable(pod)) return std::nullopt;
    return VictimClass{VictimClass::OwnQueue, 0, std::max(pod.priority, job.priority), job.priority};
  }

  void sign(std::string& key) const override { key += concat('p', queue_.view.index); }

  std::optional<VictimClass> class_for(const Job& claimant, const Pod& pod,
                                       ResourceMask lacking) const override {
    if (pod.job->priority >= claimant.priority || std::max(pod.priority, pod.job->priority) > pod_priority_)
      return std::nullopt;
    return least_class(pod, lacking);
  }

  std::optional<VictimClass> least_class_in(const Job& /*claimant*/, const Queue& queue) const override {
    return &queue == &queue_ ? std::optional(VictimClass{VictimClass::OwnQueue}) : std::nullopt;
  }

  std::string grounds(const Job& claimant, const Pod& victim) const override {
    return concat("priority ", claimant.priority, " is above ", victim.job->priority, " in queue ",
                  queue_.name);
  }

 private:
  const Queue& queue_;
  int32_t pod_priority_;
};

class WaitPolicy final : public EvictionPolicy {
 public:
  explicit WaitPolicy(bool idle_nodes) : idle_nodes_(idle_nodes) {}

  std::optional<EvictionKind> kind() const override { return std::nullopt; }

  std::optional<VictimClass> least_class(const Pod& pod, ResourceMask /*lacking*/) const override {
    if (pod.object.owner_is_daemon_set) return std::nullopt;
    return is_really_placed(pod) || (idle_nodes_ && takes_room(pod.state())) ? std::optional(VictimClass())
                                                                             : std::nullopt;
  }

  void sign(std::string& key) const override { key += idle_nodes_ ? 'i' : 'w'; }

  std::optional<VictimClass> class_for(const Job& /*claimant*/, const Pod& pod,
                                       ResourceMask lacking) const override {
    return idle_nodes_ || pod.state() == PodState::Bound ? least_class(pod, lacking) : std::nullopt;
  }

  std::optional<VictimClass> least_class_in(const Job& /*claimant*/, const Queue& /*queue*/) const override {
    return VictimClass();
  }

 private:
  bool idle_nodes_;
};

EvictionRights right_to_outrank(const Job& job) {
  if (job.queue->jobs_by_priority.begin()->first >= job.priority) return {};
  return {.queue = job.queue, .priority = job.priority};
}

}  // namespace

EvictionRights rights_of(EngineContext& context, const Job& job, std::span<Pod* const> pods, Amounts claim) {
  EvictionRights rights = right_to_outrank(job);
  if (!job.may_preempt || (!pods.empty() && std::ranges::none_of(pods, &Pod::may_preempt))) return rights;
  const Actions& actions = context.settings.actions;
  const bool preempts = actions.preempt && rights.queue != nullptr;
  rights.only_surplus = job.declares_minimum && context.gangs.whole(job);
  rights.highest = {VictimClass::SiblingsBorrower, top, top, top};
  if (preempts) {
    const int32_t least = pods.empty() ? lowest : std::ranges::min(pods, {}, &Pod::priority)->priority;
    // Without a class, the job's priority is only that of its highest pod.
    const bool has_class = job.group && !job.group->priority_class.empty();
    const int32_t priority = has_class || pods.empty() ? std::max(job.priority, least) : least;
    rights.policies.push_back(std::make_shared<PreemptPolicy>(*job.queue, priority));
    rights.highest = {VictimClass::OwnQueue, 0, priority, job.priority - 1};
  }
  if (!actions.reclaim || !context.hooks.shares) return rights;

  const ClaimStatus status = ReclaimPolicy::ask_before_search(context, job, claim);
  rights.within_share = status.ok();
  rights.reclaims = status.ok() || (preempts && ReclaimPolicy::preemption_could_earn(context, job, claim));
  const auto is_supplied = [](const Pod* pod) { return pod->shape && pod->shape->supplied; };
  const ResourceTable& resources = context.cluster.resources;
  const bool may_get_model = !resources.models().empty() && resources.accelerators_in(claim).positive();
  rights.reclaims = rights.reclaims || ((may_get_model || std::ranges::any_of(pods, is_supplied)) &&
                                        ReclaimPolicy::devices_could_earn(context, job, claim));
  if (rights.reclaims) rights.policies.push_back(std::make_shared<ReclaimPolicy>(context, status.ancestor));
  return rights;
}

EvictionRights rights_of(const Framework& framework, const PodSet& pod_set) {
  const auto least_charge = [&](Pod& pod) -> Amounts { return framework.shapes.of(pod)->least_charge; };
  return rights_of(framework.context, pod_set.job, pod_set.pods, pod_set.least_sum(least_charge));
}

EvictionRights without_reclaim(EvictionRights rights) {
  std::erase_if(rights.policies, [](const auto& policy) { return policy->kind() == EvictionKind::Reclaim; });
  rights.reclaims = false;
  return rights;
}

EvictionRights right_to_wait(bool idle_nodes) {
  return {.policies = {std::make_shared<WaitPolicy>(idle_nodes)}};
}

WakeOn new_victims(const EvictionRights& rights) {
  return (rights.any() && rights.queue != nullptr ? WakeOn::Preemptee : WakeOn::OwnChange) |
         (rights.reclaims ? WakeOn::Borrower : WakeOn::OwnChange);
}

}  // namespace scoria::host
