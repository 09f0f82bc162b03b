// Pods that exist only to ask a device backend what some limits come to.
#pragma once

#include "core/engine/state/engine_context.hpp"

namespace scoria::host {

class ProbePod {
 public:
  /// A pod of any scheduler, as if it were waiting in a job of this one.
  ProbePod(const Cluster& cluster, PodObject object, const Job* job);
  ProbePod(const ProbePod&) = delete;
  ProbePod& operator=(const ProbePod&) = delete;

  const Pod& pod() const { return pod_; }

  /// From now on, the backend sees no annotation on it.
  void hide_annotations() { pod_.view.annotations = nullptr; }

 private:
  Pod pod_{0};
  Resources nothing_;
  scoria_role role_{};
  scoria_job job_{};
};

/// Whether a request for so many cards takes each of them whole.
bool takes_whole_cards(const Ask& ask, Quantity count);

/// Whether a container that names only this chip's count gets whole cards, and not slices of a default size.
bool whole_by_default(EngineContext& context, ChipIndex chip);

}  // namespace scoria::host
