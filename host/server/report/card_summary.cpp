#include "server/report/card_summary.hpp"

#include "core/model/accelerators.hpp"

namespace scoria::host {
namespace {

/// A backend's slices count as their fractions of a card, and all else as it is requested.
int64_t counted_amount(const Cluster& cluster, Amounts amounts, Resource resource) {
  const std::optional<ChipIndex> chip = cluster.resources.chip(resource);
  return (chip ? amounts[cluster.chips[*chip].cards] : amounts[resource] * SCORIA_WHOLE_CARD).units();
}

void note_memory_units(const Cluster& cluster, const Node& node, std::map<Resource, int64_t>& units) {
  for (const auto& inventory : node.inventories) {
    const std::optional<Resource> memory = cluster.chips[inventory->chip()].memory;
    for (const CardSpec& card : inventory->specs()) {
      if (!memory || card.memory_worth <= 0) continue;
      // A card is worth a whole number of units, so a little of its memory may be left over.
      const int64_t unit = int64_t{card.memory / card.memory_worth} << 20;
      int64_t& known = units.try_emplace(*memory, unit).first->second;
      if (known != unit) known = 0;
    }
  }
}

using HeldByQueue = std::map<const Queue*, std::map<std::string_view, double>>;

/// Requests are not rounded pod by pod, so that seven sevenths make a card.
void note_held_cards(const Cluster& cluster, const Node& node, HeldByQueue& held) {
  for (const NodeAccelerators& kind : node.accelerators) {
    RequestGauge gauge(node, kind);
    for (const Pod* pod : node.pods) {
      if (pod->job == nullptr || pod->state() == PodState::Held) continue;
      double cards = kind.cards.empty() ? gauge.cards_of(*pod, pod->request()) : 0;
      for (const auto [of, amount] : kind.cards.empty() ? std::vector<HeldAccelerators>()
                                                        : accelerators_held(cluster, *pod, pod->allocation)) {
        if (of == &kind) cards = amount.fraction_of(Quantity(SCORIA_WHOLE_CARD));
      }
      if (cards > 0) held[pod->job->queue][kind.model] += cards;
    }
  }
}

void add_held_cards(const Cluster& cluster, const HeldByQueue& held, CardSummary& summary) {
  for (const auto& [own, by_model] : held) {
    // Between a queue's change and the engine's next step there is no tree.
    for (const Queue* queue = own; queue != nullptr;
         queue = cluster.queues.stale() ? nullptr : queue->parent) {
      for (const auto& [model, cards] : by_model)
        summary.queues[queue->name].held_by_model[std::string(model)] += in_thousandths(cards).units();
    }
  }
}

void add_standings(const Cluster& cluster, CardSummary& summary) {
  for (auto& [resource, counter] : summary.counters) {
    const auto amount = [&, of = resource](Amounts amounts) { return counted_amount(cluster, amounts, of); };
    counter.total = amount(cluster.total.sums());
    for (const auto& [name, queue] : cluster.queues.all()) {
      const CardSummary::Standing standing{amount(queue.allocated.sums()), amount(queue.reserved.sums()),
                                           amount(queue.demand.sums()), amount(queue.share)};
      if (std::max({standing.allocated, standing.reserved, standing.demand, standing.share}) > 0)
        summary.queues[queue.name].standings[resource] = standing;
    }
  }
}

}  // namespace

CardSummary::CardSummary(const Cluster& cluster) {
  ClusterCards cards = count_cards(cluster);
  sum = cards.sum;
  models = std::move(cards.by_model);
  for (const Chip& chip : cluster.chips) counters[chip.count];
  HeldByQueue held;
  for (NodeIndex index = 0; index < cluster.nodes.slots(); ++index) {
    const Node* node = cluster.nodes.at(index);
    if (node == nullptr || !node->in_pool) continue;
    nodes[node->name] = {std::move(cards.by_node[index]), node->maintenance, node->under_maintenance};
    for (const NodeAccelerators& kind : node->accelerators) {
      for (const Resource resource : kind.resources)
        counters[resource].counts_slots |= kind.divisor > kind.factor;
    }
    note_memory_units(cluster, *node, memory_units);
    note_held_cards(cluster, *node, held);
  }
  std::erase_if(memory_units, [](const auto& entry) { return entry.second == 0; });
  add_held_cards(cluster, held, *this);
  add_standings(cluster, *this);
}

}  // namespace scoria::host
