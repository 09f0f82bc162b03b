// Tells how every node looks to one pod, for `scoria explain`.
#pragma once

#include "core/engine/placement/node_evaluator.hpp"
#include "core/model/decision.hpp"

namespace scoria::host {

/// Puts the shape to every node through the same NodeEvaluator that decides, and keeps the details.
Diagnosis explain(const Cluster& cluster, NodeEvaluator& evaluator, const Shape& shape, const Domain* domain);

}  // namespace scoria::host
