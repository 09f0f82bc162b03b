#include "server/bind/fit_recheck.hpp"

namespace scoria::host {
namespace {

/// Held pods count on top of those that they wait for, so they are left out of both sums.
bool overfull(const Node& node, Resource resource, Quantity allocatable) {
  Quantity used = node.used[resource];
  if (used <= allocatable) return false;
  for (const Pod* pod : node.pods) {
    if (pod->state() == PodState::Held) used -= pod->request()[resource];
  }
  return used > allocatable;
}

bool card_has_room(const Pod& pod, const CardHold& hold) {
  const Node& node = *pod.allocation.node;
  std::vector<scoria_tenant> others;
  for (const Pod* other : node.pods) {
    if (other == &pod || other->state() == PodState::Held) continue;
    for (const auto& [chip, card, tenant] : other->allocation.cards) {
      if (chip == hold.chip && card == hold.card) others.push_back(tenant);
    }
  }
  return node.inventory(hold.chip)->takes_beside(hold.card, hold.tenant, others);
}

}  // namespace

Status recheck_fit(const Cluster& cluster, const Pod& pod) {
  const auto full = [](std::string_view what) {
    return Status::no(concat(what, " no longer has room for it"));
  };
  const Node& node = *pod.allocation.node;
  if (!node.in_pool) return full("the pool");
  for (const Amount wanted : pod.request()) {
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
