#pragma once

#include "core/engine/ingest/pod_handler.hpp"
#include "core/engine/preemption/preemption_plan.hpp"

namespace scoria::host {

/// Gives a new engine, which has seen the same objects as an old one, what those objects do not say.
class Succession {
 public:
  Succession(const Tools& tools, Agenda& agenda, PodIntake& pods, const Context& old)
      : tools_(tools), context_(tools.context), agenda_(agenda), pods_(pods), old_(old) {}

  void run(Heritage heritage);

 private:
  void inherit_record(Pod& pod, const Pod& old);
  void inherit_decision(Pod& pod, const Pod& old);
  void inherit_progress(Job& job, const Job& old);
  void place(Pod& pod, const Pod& old, PodState state);
  void evict(Pod& pod, const Pod& old);
  void hold(Pod& pod, const Pod& old);
  std::optional<std::vector<Grant>> same_grants(const Pod& old, const Node& node) const;

  const Tools& tools_;
  Context& context_;
  Agenda& agenda_;
  PodIntake& pods_;
  const Context& old_;
};

}  // namespace scoria::host
