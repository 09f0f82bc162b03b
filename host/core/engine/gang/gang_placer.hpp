// Places pods that go together: domain by domain, subgroup by subgroup, and the most needed first.
// Every function here leaves the transaction as it was if it fails.
#pragma once

#include "core/engine/gang/affinity_seeds.hpp"
#include "core/engine/gang/pod_set.hpp"

namespace scoria::host {

FillStatus fill(PlacementRun& run, const PodSet& pod_set, const Domain* within = nullptr);

/// One more pod of a job, or if its subgroup has yet to start, enough of that.
PodSet pod_set_with(Pod& pod);

SchedulingStatus place_in_free_room(const Framework& framework, const PodSet& pod_set,
                                    Transaction& transaction);
SchedulingStatus place_in_free_room(const Framework& framework, Pod& pod, Transaction& transaction);

}  // namespace scoria::host
