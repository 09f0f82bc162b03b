// Pods and cards in one measure, whatever their vendor: parts of a card.
#pragma once

#include <algorithm>
#include <cmath>

#include "scoria/hooks.hpp"

namespace scoria::packing {

/// The parts of a whole card. Amounts are always rounded down to them, so that three thirds still fit.
constexpr int whole = 1000;

inline double in_cards(int64_t parts) {
  return static_cast<double>(parts) / whole;
}

/// A node's own resources, which a card needs beside it to be of any use.
struct Support {
  double cpu = 0;
  double memory = 0;

  Support operator-(Support other) const { return {cpu - other.cpu, memory - other.memory}; }
};

inline Support support_of(Amounts request) {
  return {static_cast<double>(request[SCORIA_CPU].units()),
          static_cast<double>(request[SCORIA_MEMORY].units())};
}

/// A sort of pod, as one model of card sees it.
struct PodType {
  double weight = 0;  ///< How many such pods there have been, with old ones counting less.
  Support support;
  int64_t cards = 1;
  int size = whole;  ///< On each card.

  double demand() const { return static_cast<double>(cards) * in_cards(size); }
};

using Mix = std::vector<PodType>;

/// What decides how large a request is on a card. A plain device plugin's cards have no slots.
struct CardModel {
  explicit CardModel(const scoria_inventory& inventory) : count_resource(inventory.count_resource) {
    if (inventory.card_count == 0) return;
    slots = std::max(inventory.specs[0]->slots, 1);
    memory = inventory.specs[0]->memory_worth;
    cores = inventory.specs[0]->cores_worth;
  }

  /// Of each of the cards. Nothing if such cards cannot serve the request.
  std::optional<int> size_of(const scoria_chip_ask& ask, int64_t cards) const {
    if (ask.count_resource != count_resource) return std::nullopt;
    if (slots == 0) return ask.whole_cards != 0 ? std::optional(whole) : std::nullopt;
    const auto parts = [cards](int64_t amount, int32_t all) {
      return all > 0 ? static_cast<double>(amount) * whole / (static_cast<double>(cards) * all) : 0;
    };
    const double size =
        std::max(parts(ask.memory, memory) + parts(ask.memory_percent, 100), parts(ask.cores, cores));
    if (size > whole) return std::nullopt;
    return std::max(size > 0 && slots > 1 ? static_cast<int>(size) : whole / slots, 1);
  }

  auto operator<=>(const CardModel&) const = default;

  Resource count_resource;
  int32_t slots = 0;
  int32_t memory = 0;
  int32_t cores = 0;
};

/// What is left of the card's scarcest resource. Only an untouched card is whole.
inline int free_parts(const scoria_card& card) {
  if (card.healthy == 0 || card.used_slots >= card.slots) return 0;
  if (card.used_slots == 0 && card.used_memory == 0 && card.used_cores == 0) return whole;
  const auto left = [](int32_t used, int32_t all) {
    return all > 0 && used > 0 ? static_cast<int>(std::max(int64_t{all} - used, int64_t{0}) * whole / all)
                               : whole;
  };
  const int by_size = std::min(left(card.used_memory, card.memory), left(card.used_cores, card.cores));
  return std::min(by_size < whole ? by_size : left(card.used_slots, card.slots), whole - 1);
}

/// The cards that a plain device plugin has yet to hand out.
inline int64_t free_plain_cards(const Cluster& cluster, const scoria_inventory& inventory) {
  if (inventory.card_count > 0) return 0;
  const uint32_t node = inventory.node->index;
  const Quantity all(cluster.allocatable[inventory.count_resource][node]);
  return all.beyond(Quantity(cluster.used[inventory.count_resource][node])).units();
}

inline std::span<const scoria_card> cards_of(const scoria_inventory& inventory) {
  return {inventory.cards, inventory.card_count};
}

}  // namespace scoria::packing
