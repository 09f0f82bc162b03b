// Places pods that go together: domain by domain, subgroup by subgroup, and the most needed first.
// Every function here leaves the trial as it was if it fails.
#pragma once

#include "core/engine/gang/affinity_seeds.hpp"
#include "core/engine/gang/pod_set.hpp"

namespace scoria::host {

/// Whether a pod of a job that is whole can be placed with no thought for the job's other pods.
inline bool stands_alone(const Pod& pod) {
  return pod.subgroup == no_subgroup && !pod.job->confined();
}

FillResult fill(Trial& trial, const Party& party, const Domain* within = nullptr);

/// Places one more pod of a job. If its subgroup has yet to start, places enough of that instead.
FillResult fill_with_pod(Trial& trial, Pod& pod);

std::optional<Failure> place_in_free_room(const Tools& tools, const Party& party, Transaction& transaction);
std::optional<Failure> place_in_free_room(const Tools& tools, Pod& pod, Transaction& transaction);

}  // namespace scoria::host
