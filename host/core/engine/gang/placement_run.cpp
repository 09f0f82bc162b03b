#include "core/engine/gang/placement_run.hpp"

namespace scoria::host {

FillStatus PlacementRun::place(Pod& pod) {
  const PlacementStatus status = framework_.placer.place(pod, log_);
  if (status.ok()) return {};
  const Shape& shape = *pod.shape;
  SharedPendingReason reason = framework_.placer.explain(pod, status);
  if (status.cause == PlacementStatus::Hopeless) {
    note(framework_.placer.check_placeable(pod).ok() ? WakeOn::Anything : WakeOn::OwnChange);
  } else if (status.cause == PlacementStatus::Quota) {
    // Other cards can be charged less, and a guarantee stops being in the way once it is in use.
    const bool unsteady =
        status.charge != shape.least_charge || status.quota.more_nodes_help || status.placement;
    note(WakeOn::Room | (unsteady ? WakeOn::Placement : WakeOn::OwnChange) |
         (status.quota.by_shares ? WakeOn::Shares : WakeOn::OwnChange));
  } else {
    note(reason->cured_by | (shape.erratic ? WakeOn::Placement : WakeOn::OwnChange));
  }
  return FillStatus(std::move(reason));
}

}  // namespace scoria::host
