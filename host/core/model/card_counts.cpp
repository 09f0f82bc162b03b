#include "core/model/card_counts.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/model/accelerators.hpp"
#include "core/model/allocation.hpp"

namespace scoria::host {
namespace {

bool occupies_node(const Pod& pod) {
  return takes_room(pod.state()) && pod.state() != PodState::Held;
}

/// The requests are added up before they are divided, so that seven sevenths leave nothing over.
CardCounts count_by_requests(const Node& node, const NodeAccelerators& kind) {
  RequestGauge gauge(node, kind);
  double cards = 0;
  for (const Pod* pod : node.pods) {
    if (occupies_node(*pod)) cards += gauge.cards_of(*pod, pod->request());
  }
  int64_t used = std::min(in_thousandths(cards), kind.total).units();
  // MIG instances of one size may be given the few thousandths that rounding leaves of their cards.
  constexpr int64_t most_rounding = 8;
  if (kind.factor > 1 && used > 0 && std::abs(kind.healthy.units() - used) < most_rounding)
    used = kind.healthy.units();
  return {.free = std::max<int64_t>(kind.healthy.units() - used, 0), .used = used};
}

/// A card counts once, even if one tenant is charged for most of its memory and another for most of its
/// cores.
CardCounts count_by_tenants(const Cluster& cluster, const Node& node, const NodeAccelerators& kind) {
  const ChipIndex index = *cluster.resources.chip(kind.resources.front());
  const Chip& chip = cluster.chips[index];
  const Inventory& inventory = *node.inventory(index);
  std::vector<int64_t> parts(inventory.specs().size());
  int64_t unnamed = 0;
  for (const Pod* pod : node.pods) {
    if (!occupies_node(*pod)) continue;
    int64_t charged = pod->allocation.charge[chip.cards].units();
    for (const CardHold& hold : pod->allocation.cards) {
      if (hold.chip != index) continue;
      const int64_t part = card_part(chip, inventory.specs()[hold.card], hold.tenant).units();
      parts[hold.card] += part;
      charged -= part;
    }
    unnamed += std::max<int64_t>(charged, 0);
  }
  CardCounts counts;
  for (const uint32_t card : kind.cards) {
    // Each tenant's part is rounded down, which must not leave a full card with something free.
    const bool is_full = parts[card] + inventory.cards()[card].tenant_count > SCORIA_WHOLE_CARD;
    const int64_t used = is_full ? int64_t{SCORIA_WHOLE_CARD} : parts[card];
    counts.used += used;
    if (inventory.specs()[card].healthy) counts.free += SCORIA_WHOLE_CARD - used;
  }
  // As in accelerators_held, the cards that no record names count as the first one's model.
  if (kind.cards.front() == 0) {
    counts.used = std::min(counts.used + unnamed, kind.total.units());
    counts.free = std::max<int64_t>(counts.free - unnamed, 0);
  }
  if (inventory.closed() || !kind.healthy.positive()) counts.free = 0;
  return counts;
}

/// By node, each entry of Node::accelerators has one.
using KindCounts = std::vector<std::vector<CardCounts>>;

/// Returns the part of the amount that was not free.
Quantity mark_reserved(CardCounts& counts, Quantity amount) {
  const int64_t part = std::min(counts.free, amount.units());
  counts.free -= part;
  counts.reserved += part;
  return amount - Quantity(part);
}

void mark_on_node(const Node* node, Amounts charge, Quantity listed, KindCounts& counts) {
  if (node == nullptr) return;
  Quantity amount = physical_amount(*node, charge, listed);
  for (size_t i = 0; i < node->accelerators.size(); ++i) {
    if (asks_for(charge, node->accelerators[i])) amount = mark_reserved(counts[node->index][i], amount);
  }
}

void mark_reservation(const Cluster& cluster, const Reservation& reservation, KindCounts& counts) {
  for (const auto& [index, listed] : reservation.nodes)
    mark_on_node(index < cluster.nodes.slots() ? cluster.nodes.at(index) : nullptr, reservation.charge,
                 listed, counts);
}

void mark_holds(const Cluster& cluster, const Job& job, KindCounts& counts) {
  for (const Pod* pod : job.held) {
    const Node& node = *pod->allocation.node;
    for (const auto [kind, amount] : accelerators_held(cluster, *pod, pod->allocation))
      mark_reserved(counts[node.index][static_cast<size_t>(kind - node.accelerators.data())], amount);
  }
}

void add_node(PooledCards& pool, const CardCounts& cards, bool wholly_free) {
  pool.cards += cards;
  ++pool.nodes;
  if (wholly_free) ++pool.wholly_free_nodes;
}

}  // namespace

CardCounts& CardCounts::operator+=(const CardCounts& other) {
  total += other.total;
  free += other.free;
  used += other.used;
  reserved += other.reserved;
  unusable += other.unusable;
  return *this;
}

bool asks_for(Amounts charge, const NodeAccelerators& kind) {
  return std::ranges::any_of(kind.resources, [&](Resource resource) { return charge[resource].positive(); });
}

Quantity physical_amount(const Node& node, Amounts charge, Quantity listed) {
  for (const NodeAccelerators& kind : node.accelerators) {
    for (const Resource resource : kind.resources) {
      if (charge[resource].positive())
        return in_thousandths(listed.fraction_of(Quantity(SCORIA_WHOLE_CARD)) *
                              RequestGauge(node, kind).size_of(resource));
    }
  }
  return {};
}

CardCounts count_cards(const Cluster& cluster, const Node& node, const NodeAccelerators& kind) {
  CardCounts counts =
      kind.cards.empty() ? count_by_requests(node, kind) : count_by_tenants(cluster, node, kind);
  if (!node.usable()) counts.free = 0;
  counts.total = kind.total.units();
  counts.unusable = counts.total - counts.used - counts.free;
  return counts;
}

ClusterCards count_cards(const Cluster& cluster) {
  KindCounts counts(cluster.nodes.slots());
  for (NodeIndex index = 0; index < counts.size(); ++index) {
    const Node* node = cluster.nodes.at(index);
    if (node == nullptr) continue;
    for (const NodeAccelerators& kind : node->accelerators)
      counts[index].push_back(count_cards(cluster, *node, kind));
  }
  for (const auto& [key, job] : cluster.jobs) {
    mark_holds(cluster, job, counts);
    if (job.reservation) mark_reservation(cluster, *job.reservation, counts);
  }
  for (const auto& [job_key, rooms] : cluster.kept_rooms) {
    for (const KeptRoom& room : rooms)
      mark_on_node(cluster.nodes.find(room.node), room.charge, cluster.resources.accelerators_in(room.charge),
                   counts);
  }

  ClusterCards all{.by_node = std::vector<NodeCards>(counts.size())};
  for (NodeIndex index = 0; index < counts.size(); ++index) {
    if (counts[index].empty()) continue;
    NodeCards& cards = all.by_node[index];
    for (size_t i = 0; i < counts[index].size(); ++i) {
      cards.by_model[cluster.nodes.at(index)->accelerators[i].model] += counts[index][i];
      cards.sum += counts[index][i];
    }
    for (const auto& [model, part] : cards.by_model) add_node(all.by_model[model], part, cards.wholly_free());
    add_node(all.sum, cards.sum, cards.wholly_free());
  }
  return all;
}

}  // namespace scoria::host
