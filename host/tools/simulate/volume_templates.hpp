// What controllers would make of volume claim templates.
#pragma once

#include "core/model/cluster.hpp"
#include "tools/simulate/input.hpp"

namespace scoria::host {

/// Adds the claims that unbound pods lack for their ephemeral volumes and their StatefulSet's templates.
void add_volume_claims(std::vector<InputObject>& objects, const ObjectReader& reader, const Cluster& cluster);

}  // namespace scoria::host
