// The limits that bound the work of placing one pod. They do not depend on the size of the cluster.
#pragma once

#include "core/model/pod.hpp"

namespace scoria::host {

constexpr size_t most_containers = 256;

/// Why the pod waits without being shown to the plugins that choose nodes, or null. The limits do not apply
/// to a pod that has a node.
SharedPendingReason refusal_by_limits(const PodObject& pod);

}  // namespace scoria::host
