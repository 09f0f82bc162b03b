// Gets room by eviction for jobs that found none free, where they have the right.
#pragma once

#include "core/engine/preemption/plan_search.hpp"
#include "core/engine/preemption/rights.hpp"

namespace scoria::host {

class Preemptor {
 public:
  explicit Preemptor(const Framework& framework) : framework_(framework), context_(framework.context) {}

  /// Whether the nodes' sums leave the pods a chance, with all that these rights cover.
  bool might_fit(const PodSet& pod_set, const EvictionRights& rights) const;
  /// Returns false if the gang could not be placed even once all other pods of this scheduler had ended.
  bool might_fit_idle_nodes(const Job& job) const;
  /// Whether the limits would have no objection if the job took what it has the right to.
  bool passes(const Job& job, const EvictionRights& rights, const std::function<QuotaStatus()>& ask) const;

  /// Makes room for the pods. If it cannot, it adds to the failure why, and what could change that.
  bool evict(Job& job, const PodSet& pod_set, const EvictionRights& rights, SchedulingStatus& failure,
             Decision& decision);
  /// Does the same to the failure of pods that have no chance by the sums.
  void explain_hopeless(const Job& job, const EvictionRights& rights, SchedulingStatus& failure) const;

 private:
  struct Failure {
    std::string_view remark;
    WakeOn wake_on = WakeOn::OwnChange;
  };

  /// What the searches for one job have come to so far.
  struct Attempt {
    const PodSet& pod_set;
    SearchBudget budget;
    std::optional<PreemptionPlan> best;
    bool depends_on_order = false;
    bool waits_for_protection = false;
  };

  void search(Attempt& attempt, const EvictionRights& rights) const;
  void search_all_rights(Attempt& attempt, const EvictionRights& rights) const;
  Failure failure_of(const Attempt& attempt, const EvictionRights& rights) const;
  std::optional<Failure> plan_and_commit(Job& job, const PodSet& pod_set, const EvictionRights& rights,
                                         const PendingReason& cause, Decision& decision);
  std::string_view remark_on_candidates(const Job& job, const EvictionRights& rights) const;

  Framework framework_;
  EngineContext& context_;
  /// Alike jobs fail together: these searches would fail again until the next event.
  NameMap<Failure> failures_;
  std::vector<std::shared_ptr<Shape>> failed_shapes_;  ///< The keys name them by their addresses.
  uint64_t failures_epoch_ = 0;
  const Shape* last_served_ = nullptr;  ///< It is only ever compared, since it may be gone.
};

}  // namespace scoria::host
