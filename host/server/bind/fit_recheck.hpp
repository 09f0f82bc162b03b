#pragma once

#include "core/model/cluster.hpp"

namespace scoria::host {

/// The resource or card that no longer has room for a placed pod. Empty if all still do.
///
/// A bind can wait long for its turn. Meanwhile another scheduler may fill the node, a card may fail, or a
/// Binding that a killed instance had sent may land.
std::string lost_room(const Cluster& cluster, const Pod& pod);

}  // namespace scoria::host
