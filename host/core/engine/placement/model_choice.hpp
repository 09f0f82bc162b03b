// Helps the Placer to choose among the models of accelerators, where queues name some.
#pragma once

#include "core/model/cluster.hpp"

namespace scoria::host {

/// The models in which the share of a pod's queue has room for it. These go before those that it would
/// borrow.
class OwnModels {
 public:
  OwnModels(const ResourceTable& resources, const Pod& pod) : resources_(resources) {
    if (resources.models().empty() || !resources.accelerators_in(pod.shape->least_charge).positive()) return;
    // A queue whose share names no model goes by the nearest one above it that does.
    for (const Queue* queue = pod.job->queue; queue->parent != nullptr; queue = queue->parent) {
      bool names_any = false;
      for (const auto [resource, share] : queue->share) {
        if (resources.role(resource) != ResourceRole::Model) continue;
        names_any = true;
        room_.add(resource, share.beyond(queue->allocated[resource]));
      }
      if (names_any) return;
    }
  }

  bool any() const { return !room_.empty(); }

  bool are_on(const Node& node) const {
    return std::ranges::any_of(node.accelerators, [this](const NodeAccelerators& kind) {
      return std::ranges::any_of(resources_.models_counting(kind.model),
                                 [this](Resource model) { return room_[model].positive(); });
    });
  }

  /// Whether all the accelerators of this placement are within the share of one model.
  bool cover(const Allocation& allocation) const {
    // Only a backend can give a pod cards of several models. Without one, a count may be of slices.
    const Quantity all =
        allocation.cards.empty() ? Quantity(1) : resources_.accelerators_in(allocation.charge);
    return std::any_of(room_.begin(), room_.end(), [&](Amount room) {
      const Quantity charged = allocation.charge[room.resource];
      return charged >= all && charged <= room.quantity;
    });
  }

 private:
  const ResourceTable& resources_;
  Resources room_;
};

/// Whether a pod is charged for the same models on both nodes, whichever cards it gets.
inline bool has_same_model(const Node& a, const Node& b) {
  if (a.accelerators.size() != 1 || b.accelerators.size() != 1) return false;
  const auto identity = [](const NodeAccelerators& kind) {
    return std::tuple(std::string_view(kind.model), kind.factor, kind.divisor, kind.cards.empty());
  };
  return identity(a.accelerators.front()) == identity(b.accelerators.front());
}

/// Returns one copy of the inventory for each of its models, in which only that model's cards are healthy. A
/// backend's proposals do not go by model, so none of them might keep to one. It is empty for a single model.
inline std::vector<std::unique_ptr<Inventory>> split_by_model(const Node& node, const Inventory& inventory) {
  std::vector<std::unique_ptr<Inventory>> copies;
  const scoria_inventory& view = inventory.view();
  for (const NodeAccelerators& kind : node.accelerators) {
    if (kind.resources.front() != view.count_resource || kind.cards.empty() ||
        kind.cards.size() == view.card_count)
      continue;
    Discovery found{inventory.specs(), PluginData(PluginData(), view.detail)};
    for (uint32_t card = 0; card < view.card_count; ++card)
      found.cards[card].healthy &= std::ranges::binary_search(kind.cards, card);
    Inventory& copy = *copies.emplace_back(
        std::make_unique<Inventory>(inventory.chip(), std::move(found), node.view, view.count_resource));
    for (uint32_t card = 0; card < view.card_count; ++card) {
      for (const scoria_tenant& tenant : std::span(view.cards[card].tenants, view.cards[card].tenant_count))
        copy.add_tenant(card, tenant);
    }
  }
  return copies;
}

}  // namespace scoria::host
