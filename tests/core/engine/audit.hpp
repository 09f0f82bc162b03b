// Checks of the engine's decisions that add everything up again from the pods, and trust none of its sums.
#pragma once

#include "core/model/cluster.hpp"
#include "core/model/decision.hpp"

namespace scoria::host {

/// Call just after the decision. Returns a line for each rule that it breaks.
std::vector<std::string> audit(const Cluster& cluster, const Decision& decision);

/// The victims without which no node, card or queue would be further over a limit. `kept_rooms`
/// lists the room that is kept for pods to come, as the engine saves it.
std::vector<std::string> needless_victims(const Cluster& cluster, const Decision& decision, Value kept_rooms);

/// A line for each queue that reserves more than its capability, or than the nodes have.
std::vector<std::string> excess_reservations(const Cluster& cluster);

/// What every node, card and queue holds for the pods whose objects name a node.
std::vector<std::string> balance_sheet(const Cluster& cluster);

/// A line for each sum of the ledger that is not what its pods add up to.
std::vector<std::string> wrong_sums(const Cluster& cluster);

}  // namespace scoria::host
