// From a pod's grants to what it holds and is charged.
#pragma once

#include "model/cluster.hpp"

namespace scoria::host {

/// The request without card memory, cores and options, which are charged only as granted.
void charge_without_cards(const ResourceTable& resources, Amounts request, Resources& charge);

/// The grants must name cards of the node's inventories. Amounts are clamped to their card's range.
Holding make_holding(const Cluster& cluster, const Pod& pod, PodState state, Node& node,
                     std::vector<Grant> grants);

/// The chip whose proposal, made into this holding, takes more than a card has free, if any.
std::optional<ChipIndex> overcommitted_chip(const Pod& pod, const Holding& holding);

}  // namespace scoria::host
