// Chooses the topology domain in which a gang or a subgroup is placed.
#pragma once

#include "core/engine/gang/placement_run.hpp"
#include "core/engine/gang/pod_set.hpp"

namespace scoria::host {

/// Places the pod set within a domain, or leaves the transaction as it was.
using DomainFill = std::function<FillStatus(const Domain*)>;

/// Tries the domains that the plugin offers for a pod set, and takes the first that holds it. If that takes
/// victims, it takes the cheapest among a few of that tier. A failure names the limit and the nearest miss.
FillStatus search_domains(PlacementRun& run, const PodSet& pod_set, const Domain* within,
                          const DomainFill& fill);

}  // namespace scoria::host
