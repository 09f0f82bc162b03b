// Turns a pod's grants into what it holds and is charged.
#pragma once

#include "core/model/cluster.hpp"

namespace scoria::host {

/// The request without card memory, cores and options, which are charged only as granted.
void charge_without_cards(const ResourceTable& resources, Amounts request, Resources& charge);

/// How much of a card so much of its memory or cores is, in the unit of Chip::cards. It rounds down, so that
/// slices which share a card add up to no more than it.
Quantity part_of_card(Quantity amount, int32_t size);

/// The part of its card that a tenant is charged, in the same unit.
Quantity card_part(const Chip& chip, const CardSpec& card, const scoria_tenant& tenant);

/// Adds the models of the allocation's cards to its charge, in place of any that it had.
void charge_models(const Cluster& cluster, const Pod& pod, Allocation& allocation);

/// Whether no eviction could take the pod back, by its own mark, its group's, or that of a pod it needs.
bool is_pinned(const Pod& pod);
/// The bound pods that a marked pod of the job would shield, and that do not count as pinned yet.
std::vector<Pod*> unpinned_core(const Job& job);

/// The grants must name cards of the node's inventories. Amounts are clamped to their card's range.
Allocation make_allocation(const Cluster& cluster, const Pod& pod, PodState state, Node& node,
                           std::vector<Grant> grants, SuppliedRequest request = nullptr);

/// The chip whose proposal, made into this allocation, takes more than a card has free, if any.
std::optional<ChipIndex> overcommitted_chip(const Pod& pod, const Allocation& allocation);

}  // namespace scoria::host
