#include "server/bind/fit_recheck.hpp"

namespace scoria::host {
namespace {

/// Held pods count on top of those that they wait for, so they are left out of both sums.
bool overfull(const Node& node, Resource resource, Quantity allocatable) {
  Quantity used = node.used[resource];
  if (used <= allocatable) return false;
  for (const Pod* pod : node.pods) {
    if (pod->state() == PodState::Held) used -= pod->object.request[resource];
  }
  return used > allocatable;
}

bool card_has_room(const Pod& pod, const CardHold& hold) {
  const Node& node = *pod.allocation.node;
  const CardSpec& card = node.inventory(hold.chip)->specs()[hold.card];
  int64_t slots = 0;
  int64_t memory = 0;
  int64_t cores = 0;
  for (const Pod* tenant : node.pods) {
    for (const auto& [chip, index, part] : tenant->allocation.cards) {
      if (tenant->state() == PodState::Held || chip != hold.chip || index != hold.card) continue;
      if (tenant != &pod && (part.partitions & hold.tenant.partitions) != 0) return false;
      slots += part.slots;
      memory += part.memory;
      cores += hold.tenant.cores > 0 ? part.cores : 0;
    }
  }
  if (node.inventory(hold.chip)->closed()) return false;
  return card.healthy && slots <= card.slots && memory <= card.memory && cores <= card.cores;
}

}  // namespace

Status recheck_fit(const Cluster& cluster, const Pod& pod) {
  const auto full = [](std::string_view what) {
    return Status::no(concat(what, " no longer has room for it"));
  };
  const Node& node = *pod.allocation.node;
  if (!node.in_pool) return full("the pool");
  for (const Amount wanted : pod.object.request) {
    const std::optional<Quantity> allocatable = node.object.allocatable.find(wanted.resource);
    if (!allocatable && cluster.resources.may_be_unlisted(wanted.resource)) continue;
    if (overfull(node, wanted.resource, allocatable.value_or(Quantity())))
      return full(cluster.resources.name(wanted.resource));
  }
  for (const CardHold& hold : pod.allocation.cards) {
    if (!card_has_room(pod, hold))
      return full(concat("card ", node.inventory(hold.chip)->specs()[hold.card].id));
  }
  return {};
}

}  // namespace scoria::host
