// Volcano's queue-allocation gate keeps a pod from autoscalers until its queue has room for it.
#pragma once

#include "core/engine/ingest/pod_handler.hpp"
#include "core/engine/preemption/preemptor.hpp"

namespace scoria::host {

class QueueGate {
 public:
  QueueGate(const Framework& framework, Preemptor& preemptor, PodHandler& pods)
      : framework_(framework), preemptor_(preemptor), pods_(pods) {}

  /// Lets as many of the job's gated pods pass as its quota has room for: first a whole gang, or none.
  void open(Job& job, Decision& decision);

 private:
  Status choose_gang(Job& job, std::vector<Pod*>& gated, size_t& count);
  SchedulingStatus check_quota(Job& job, std::span<Pod* const> pods);
  QuotaStatus objection_to(const Pod& pod, Amounts charges, bool wants_message) const;
  void refuse(Job& job, std::span<Pod* const> pods, const SchedulingStatus& failure);

  Framework framework_;
  EngineContext& context_ = framework_.context;
  Preemptor& preemptor_;
  PodHandler& pods_;
};

}  // namespace scoria::host
