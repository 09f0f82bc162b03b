#include "core/engine/gang/placement_run.hpp"

namespace scoria::host {

SharedWait Trial::account_for_miss(Pod& pod) {
  const Miss& miss = tools_.placer.miss();
  const Shape& shape = *pod.shape;
  if (miss.kind == Miss::Hopeless) {
    note(tools_.placer.refusal_of(pod) ? Cure::OwnChange : Cure::Anything);
  } else if (miss.kind == Miss::Quota) {
    // Other cards can be charged less, and a guarantee stops being in the way once it is in use.
    note(miss.charge != shape.least_charge || miss.quota.more_nodes_help ? Cure::Anything : Cure::Room);
  } else {
    note(shape.is_volatile || shape.erratic ? Cure::Anything : Cure::Room);
  }
  return tools_.placer.explain_miss(pod);
}

}  // namespace scoria::host
