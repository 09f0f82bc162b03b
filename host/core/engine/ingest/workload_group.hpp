// The gangs of Kubernetes 1.35 have no PodGroups. Each is an entry of a Workload, once for every replica key.
#pragma once

#include "core/model/cluster.hpp"

namespace scoria::host {

/// Returns the group of a job of GroupApi::Workload, or nothing while no Workload has its entry.
std::optional<GroupObject> workload_group(const Cluster& cluster, const Job& job, Millis created);

}  // namespace scoria::host
