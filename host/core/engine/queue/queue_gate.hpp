// Volcano's queue-allocation gate keeps a pod from autoscalers until its queue has room for it.
#pragma once

#include "core/engine/ingest/pod_handler.hpp"
#include "core/engine/preemption/preemptor.hpp"
#include "core/engine/queue/scheduling_queue.hpp"

namespace scoria::host {

class QueueGate {
 public:
  QueueGate(const Tools& tools, Agenda& agenda, Evictor& evictor, PodIntake& pods)
      : tools_(tools), context_(tools.context), agenda_(agenda), evictor_(evictor), pods_(pods) {}

  /// Lets as many of the job's gated pods pass as its quota has room for: first a whole gang, or none.
  void open(Job& job, Decision& decision);

 private:
  Answer choose_gang(Job& job, std::vector<Pod*>& gated, size_t& count);
  std::optional<Failure> check_quota(Job& job, std::span<Pod* const> pods);
  QuotaAnswer objection_to(const Pod& pod, Amounts charges, bool wants_message) const;
  void refuse(Job& job, std::span<Pod* const> pods, const Failure& failure);

  Tools tools_;
  Context& context_;
  Agenda& agenda_;
  Evictor& evictor_;
  PodIntake& pods_;
};

}  // namespace scoria::host
