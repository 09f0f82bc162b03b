// Places pods that go together: domain by domain, subgroup by subgroup, and the most needed first.
// Every function here leaves the transaction as it was if it fails.
#pragma once

#include "core/engine/gang/affinity_seeds.hpp"
#include "core/engine/gang/pod_set.hpp"

namespace scoria::host {

/// Whether a pod of a job that is whole can be placed with no thought for the job's other pods.
inline bool stands_alone(const Pod& pod) {
  return pod.subgroup == no_subgroup && !pod.job->confined();
}

FillStatus fill(PlacementRun& run, const PodSet& pod_set, const Domain* within = nullptr);

/// Places one more pod of a job. If its subgroup has yet to start, places enough of that instead.
FillStatus fill_with_pod(PlacementRun& run, Pod& pod);

SchedulingStatus place_in_free_room(const Framework& framework, const PodSet& pod_set,
                                    Transaction& transaction);
SchedulingStatus place_in_free_room(const Framework& framework, Pod& pod, Transaction& transaction);

}  // namespace scoria::host
