// Checks again that a placed pod fits, just before its Binding is sent.
#pragma once

#include "base/status.hpp"
#include "core/model/cluster.hpp"

namespace scoria::host {

/// A bind can wait long for its turn. Meanwhile another scheduler may fill the node, a card may fail, or a
/// Binding that a killed instance had sent may land.
Status recheck_fit(const Cluster& cluster, const Pod& pod);

}  // namespace scoria::host
