#pragma once

#include "engine/assessor.hpp"
#include "model/findings.hpp"

namespace scoria::host {

/// Puts the shape to every node through the same Assessor that decides, and keeps the details.
Findings examine(const Cluster& cluster, Assessor& assessor, const Shape& shape, const Domain* domain);

}  // namespace scoria::host
