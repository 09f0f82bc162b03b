// Puts into words how far the cluster is from holding a pod or a gang as a whole.
#pragma once

#include "core/engine/gang/placement_run.hpp"

namespace scoria::host {

/// Adds how many cards are free to the reason of pods that found no room. A gang that a limit refuses hears
/// all that it needs, and not what its last pod did.
SharedPendingReason with_shortfall(const Framework& framework, const PodSet& pod_set,
                                   SharedPendingReason reason);

}  // namespace scoria::host
