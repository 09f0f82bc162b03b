// Reads a cluster's objects again from the documents that it holds, for the engine that takes over in a
// reload.
#pragma once

#include <functional>

#include "core/model/cluster.hpp"
#include "k8s/objects/object_reader.hpp"

namespace scoria::host {

/// The objects are applied in the order in which they first came, since that breaks ties.
void reread(const Cluster& old, ObjectReader& reader, const std::function<void(Change)>& apply);

}  // namespace scoria::host
