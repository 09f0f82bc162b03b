#pragma once

#include "core/engine/placement/node_evaluator.hpp"
#include "core/model/diagnosis.hpp"

namespace scoria::host {

/// Puts the shape to every node through the same Assessor that decides, and keeps the details.
Findings examine(const Cluster& cluster, Assessor& assessor, const Shape& shape, const Domain* domain);

}  // namespace scoria::host
