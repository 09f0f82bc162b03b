// How much of a scarce resource a node has, and how much of that is idle.
#pragma once

#include "scoria/host.hpp"

namespace scoria::strategy {

struct Units {
  int64_t all = 0;
  int64_t idle = 0;
};

/// A device plugin that shares cards advertises each many times, so there the cards themselves are counted.
inline Units units_of(const Cluster& cluster, uint32_t node, Resource resource) {
  for (const scoria_inventory* inventory : inventories_of(*cluster.nodes[node])) {
    if (inventory->count_resource != resource || inventory->card_count == 0) continue;
    Units units;
    for (const scoria_card& card : std::span(inventory->cards, inventory->card_count)) {
      if (card.healthy == 0) continue;
      ++units.all;
      if (card.tenant_count == 0 && card.used_slots == 0) ++units.idle;
    }
    return units;
  }
  const Quantity all(cluster.allocatable[resource][node]);
  return {all.units(), all.beyond(Quantity(cluster.used[resource][node])).units()};
}

}  // namespace scoria::strategy
