#include "core/engine/gang/placement_run.hpp"

namespace scoria::host {

SharedPendingReason PlacementRun::account_for_miss(Pod& pod) {
  const Miss& miss = framework_.placer.miss();
  const Shape& shape = *pod.shape;
  if (miss.kind == Miss::Hopeless) {
    note(framework_.placer.refusal_of(pod) ? WakeOn::OwnChange : WakeOn::Anything);
  } else if (miss.kind == Miss::Quota) {
    // Other cards can be charged less, and a guarantee stops being in the way once it is in use.
    note(miss.charge != shape.least_charge || miss.quota.more_nodes_help ? WakeOn::Anything : WakeOn::Room);
  } else {
    note(shape.is_volatile || shape.erratic ? WakeOn::Anything : WakeOn::Room);
  }
  return framework_.placer.explain_miss(pod);
}

}  // namespace scoria::host
