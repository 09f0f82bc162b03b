// From a pod's grants to what it holds and is charged.
#pragma once

#include "model/cluster.hpp"

namespace scoria::host {

/// The request without card memory, cores and options, which are charged only as granted.
void charge_without_cards(const ResourceTable& resources, Amounts request, Resources& charge);

/// The grants must name cards of the node's inventories. Amounts are clamped to their card's range.
Holding make_holding(const Cluster& cluster, const Pod& pod, PodState state, Node& node,
                     std::vector<Grant> grants);

/// Whether a backend's proposal, made into this holding, stays within every card.
bool cards_have_room(const Pod& pod, const Holding& holding);

}  // namespace scoria::host
