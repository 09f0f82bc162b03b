#include "core/model/accelerators.hpp"

#include <cmath>

#include "core/model/allocation.hpp"
#include "core/model/listed_accelerators.hpp"

namespace scoria::host {
namespace {

void add_registered_cards(const Cluster& cluster, const Node& node, const Inventory& inventory,
                          std::vector<NodeAccelerators>& kinds) {
  const Resource count = cluster.chips[inventory.chip()].count;
  const std::string_view by_labels = model_by_labels(node, cluster.resources.name(count));
  const auto first = std::ssize(kinds);
  for (const CardSpec& card : inventory.specs()) {
    const std::string_view model = card.model.empty() ? by_labels : card.model;
    auto kind = std::ranges::find(kinds.begin() + first, kinds.end(), model, &NodeAccelerators::model);
    if (kind == kinds.end()) kind = kinds.insert(kind, {.resources = {count}, .model = std::string(model)});
    kind->cards.push_back(static_cast<uint32_t>(&card - inventory.specs().data()));
    kind->total += Quantity(SCORIA_WHOLE_CARD);
    if (card.healthy && node.object.allocatable[count].positive())
      kind->healthy += Quantity(SCORIA_WHOLE_CARD);
  }
}

void add_supplied(const Node& node, std::vector<NodeAccelerators>& kinds) {
  std::map<Supply::Model, NodeAccelerators> by_model;
  for (const auto& [resource, model] : node.supply.models) {
    NodeAccelerators& kind = by_model[model];
    kind.resources.push_back(resource);
    kind.divisor = std::max(kind.divisor, node.supply.total[resource].units());
  }
  for (auto& [model, kind] : by_model) {
    kind.model = model.name;
    kind.factor = model.cards > 0 ? model.cards : kind.divisor;
    kind.total = Quantity(kind.factor) * SCORIA_WHOLE_CARD;
    kind.healthy = kind.total.beyond(Quantity(model.unusable) * SCORIA_WHOLE_CARD);
    if (kind.factor == kind.divisor) kind.factor = kind.divisor = 1;
    kinds.push_back(std::move(kind));
  }
}

Quantity held_of(const Cluster& cluster, const Pod& pod, const Allocation& allocation,
                 const NodeAccelerators& kind) {
  if (kind.cards.empty()) {
    // It rounds down, so that the parts of a card add up to no more than it.
    constexpr double almost_half_a_thousandth = 0.000499;
    const double cards = RequestGauge(*allocation.node, kind).cards_of(pod, pod.request(allocation));
    return in_thousandths(cards - almost_half_a_thousandth);
  }
  const ChipIndex index = *cluster.resources.chip(kind.resources.front());
  const Chip& chip = cluster.chips[index];
  const Inventory& inventory = *allocation.node->inventory(index);
  Quantity amount;
  Quantity unnamed = allocation.charge[chip.cards];
  for (const CardHold& hold : allocation.cards) {
    if (hold.chip != index) continue;
    const Quantity part = card_part(chip, inventory.specs()[hold.card], hold.tenant);
    unnamed -= part;
    if (std::ranges::binary_search(kind.cards, hold.card)) amount += part;
  }
  // Cards that the pod's record does not name count as the first one's model.
  return kind.cards.front() == 0 ? amount + std::max(unnamed, Quantity()) : amount;
}

}  // namespace

Quantity in_thousandths(double cards) {
  constexpr double most_cards = 1e12;
  return Quantity(std::llround(std::min(cards, most_cards) * int{SCORIA_WHOLE_CARD}));
}

double RequestGauge::size_of(Resource resource) const {
  // A supplier's resources may cut the same cards differently, as whole devices and their partitions do.
  const Quantity supplied = kind_.divisor > kind_.factor ? node_.supply.total[resource] : Quantity();
  return std::min(
      Quantity(kind_.factor).fraction_of(supplied.positive() ? supplied : Quantity(kind_.divisor)), 1.0);
}

double RequestGauge::cards_of(const Pod& pod, Amounts request) {
  // Resources of one size are names for the same devices, such as a class and its extended resource.
  double cards = 0;
  for (const Resource resource : kind_.resources) {
    const auto takes_its_place = [&](Resource other) {
      return size_of(other) == size_of(resource) &&
             std::pair(request[other], other) > std::pair(request[resource], resource);
    };
    if (std::ranges::none_of(kind_.resources, takes_its_place))
      cards += static_cast<double>(request[resource].units()) * size_of(resource);
  }
  if (cards <= 0 || kind_.divisor <= kind_.factor) return cards;
  // A sharing plugin's slot may hold anything up to a whole card, which only the pod's record tells.
  double granted = 0;
  for (const std::string_view record : card_records_in(pod.view.annotations)) {
    if (!registers_) registers_ = card_registers_of(node_);
    for (const CardRegister& listed : *registers_) {
      if (slots_of(listed) == kind_.divisor) granted += cards_granted(record, listed);
    }
  }
  return std::max(cards, granted);
}

std::vector<NodeAccelerators> accelerators_on(const Cluster& cluster, const Node& node) {
  std::vector<NodeAccelerators> kinds;
  if (!node.in_pool) return kinds;
  std::vector<Resource> counts;
  std::vector<Resource> unreadable;
  for (const Amount listed : node.object.allocatable) {
    const std::string& name = cluster.resources.name(listed.resource);
    if (cluster.resources.role(listed.resource) > ResourceRole::CardCount ||
        name.find('/') == std::string::npos || node.supply.allocatable.find(listed.resource))
      continue;
    const std::optional<ChipIndex> chip = cluster.resources.chip(listed.resource);
    const Inventory* inventory = chip ? node.inventory(*chip) : nullptr;
    if (inventory == nullptr || inventory->plain()) {
      counts.push_back(listed.resource);
    } else if (!inventory->specs().empty()) {
      add_registered_cards(cluster, node, *inventory, kinds);
    } else if (has_count_label(node, name)) {
      // Its count is one of slots, so only the label can say how many cards are unusable.
      unreadable.push_back(listed.resource);
    }
  }
  std::ranges::move(listed_accelerators(cluster, node, counts), std::back_inserter(kinds));
  for (NodeAccelerators& kind : listed_accelerators(cluster, node, unreadable)) {
    kind.healthy = {};
    kinds.push_back(std::move(kind));
  }
  add_supplied(node, kinds);
  std::erase_if(kinds, [](const NodeAccelerators& kind) { return !kind.total.positive(); });
  return kinds;
}

std::vector<HeldAccelerators> accelerators_held(const Cluster& cluster, const Pod& pod,
                                                const Allocation& allocation) {
  std::vector<HeldAccelerators> held;
  for (const NodeAccelerators& kind : allocation.node->accelerators) {
    if (const Quantity amount = held_of(cluster, pod, allocation, kind); amount.positive())
      held.push_back({&kind, amount});
  }
  return held;
}

}  // namespace scoria::host
