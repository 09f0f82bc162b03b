// The limits that bound the work of placing one pod. They do not depend on the size of the cluster.
#pragma once

#include "core/engine/state/scheduling_status.hpp"

namespace scoria::host {

constexpr size_t most_containers = 256;

/// A pod that fails this is not shown to the plugins that choose nodes. A pod that has a node is exempt.
SchedulingStatus check_pod_limits(const PodObject& pod);

}  // namespace scoria::host
