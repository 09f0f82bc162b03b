// Gets room for jobs that found none free: by eviction where they have the right, and else, once they have
// starved, by setting it aside as it frees.
#pragma once

#include "core/engine/preemption/preemption_plan.hpp"

namespace scoria::host {

class Preemptor {
 public:
  explicit Preemptor(const Framework& framework) : framework_(framework), context_(framework.context) {}

  EvictionScope scope_for(const Job& job, Amounts claim) const;
  EvictionScope scope_for_admission(const Job& job) const;
  EvictionScope scope_for_pod(Pod& pod) const;
  EvictionScope scope_for_gang(const Job& job) const;

  /// Makes room for `pod`, or with none for the job's gang. If it cannot, it adds why to the failure.
  bool evict(Job& job, Pod* pod, const EvictionScope& scope, SchedulingStatus& failure, Decision& decision);

  /// Call each time that the job fails to start. True if it now has room set aside, or its admission.
  bool relieve_starvation(Job& job);

  /// Call whenever the cluster or the time changes.
  void forget_failures() { failures_.clear(); }

 private:
  /// All that a search for one pod depends on, besides the cluster.
  using Search = std::tuple<std::shared_ptr<Shape>, const Queue*, int32_t, std::string, std::string, bool>;

  bool plan_and_commit(Job& job, Pod* pod, const EvictionScope& scope, std::string_view& remark,
                       Decision& decision);

  Framework framework_;
  EngineContext& context_;
  std::map<Search, std::string_view> failures_;  ///< Each failed search, with the plan's remark.
  uint64_t commits_seen_ = 0;
};

}  // namespace scoria::host
