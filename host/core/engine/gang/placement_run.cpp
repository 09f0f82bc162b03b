#include "core/engine/gang/placement_run.hpp"

namespace scoria::host {

FillStatus PlacementRun::place(Pod& pod) {
  const PlacementStatus status = framework_.placer.place(pod, log_);
  if (status.ok()) return {};
  const Shape& shape = *pod.shape;
  if (status.cause == PlacementStatus::Hopeless) {
    note(framework_.placer.check_placeable(pod).ok() ? WakeOn::Anything : WakeOn::OwnChange);
  } else if (status.cause == PlacementStatus::Quota) {
    // Other cards can be charged less, and a guarantee stops being in the way once it is in use.
    note(status.charge != shape.least_charge || status.quota.more_nodes_help ? WakeOn::Anything
                                                                             : WakeOn::Room);
  } else {
    note(shape.is_volatile || shape.erratic ? WakeOn::Anything : WakeOn::Room);
  }
  return FillStatus(framework_.placer.explain(pod, status));
}

}  // namespace scoria::host
