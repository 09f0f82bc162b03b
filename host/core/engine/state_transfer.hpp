// Gives a new engine, which has seen the same objects as an old one, what those objects do not say.
#pragma once

#include "core/engine/engine.hpp"
#include "core/engine/ingest/pod_handler.hpp"
#include "core/engine/preemption/preemption_plan.hpp"

namespace scoria::host {

class StateTransfer {
 public:
  StateTransfer(const Framework& framework, PodHandler& pods, const EngineContext& old)
      : framework_(framework), pods_(pods), old_(old) {}

  void run(TransferScope scope);

 private:
  void inherit_record(Pod& pod, const Pod& old);
  void inherit_decision(Pod& pod, const Pod& old);
  void inherit_progress(Job& job, const Job& old);
  void inherit_reservation(Job& job, const Reservation& old);
  void place(Pod& pod, const Pod& old, PodState state);
  void evict(Pod& pod, const Pod& old);
  void hold(Pod& pod, const Pod& old);
  std::optional<std::vector<Grant>> same_grants(const Pod& old, const Node& node) const;

  const Framework& framework_;
  EngineContext& context_ = framework_.context;
  PodHandler& pods_;
  const EngineContext& old_;
};

}  // namespace scoria::host
