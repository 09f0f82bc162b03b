// What the scheduler and a kubelet write to a pod in a live cluster. Each result borrows from the pod.
#pragma once

#include "base/json/writer.hpp"
#include "core/model/decision.hpp"

namespace scoria::host {

JsonObject ungated_pod(Value pod);

/// Returns the pod with its Binding, running and ready since then. A later phase, and the conditions that it
/// has, are kept.
JsonObject started_pod(Value pod, const Bind& bind, Millis scheduled);

}  // namespace scoria::host
