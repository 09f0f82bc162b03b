// What a backend knows of one node's cards. Their usage is the host's.
#pragma once

#include "scoria/hooks.hpp"
#include "scoria/kit/device/strings.hpp"

namespace scoria::device {

using Grant = scoria_grant;
/// A card's capacity and what is in use.
using Usage = scoria_card;

constexpr int32_t whole_percent = 100;
constexpr int32_t no_group = -1;
constexpr uint64_t all_partitions = ~uint64_t{0};
constexpr std::string_view software_mode = "hami-core";

struct Card {
  std::string id;
  int32_t slots = 1;
  int32_t memory = 0;  ///< MiB.
  int32_t cores = 0;
  std::string model;
  int32_t numa = 0;
  bool healthy = true;
  int32_t index = 0;  ///< Its place on the node, as the node plugin counts.
  std::string mode{software_mode};
  int32_t group = no_group;  ///< Cards of one group are well connected.
  bool cordoned = false;
};

/// A backend that reads more from a node derives from this.
struct Board : Interface {
  std::vector<Card> cards;
  /// Each partition is a device of its own, made before the pod starts. So one card can give a container
  /// several, and an init container does not pass its own on to the next.
  bool carves_partitions = false;
  /// The kit's search and policies do not apply to this node, and Chip::place answers instead.
  bool has_own_rules = false;
  /// See scoria_discover_args for these two.
  bool follows_pods = false;
  bool has_no_lock = false;

  std::optional<uint32_t> find(std::string_view id) const {
    for (uint32_t i = 0; i < cards.size(); ++i) {
      if (cards[i].id == id) return i;
    }
    return std::nullopt;
  }
};

/// See scoria_discover_args.likeness.
inline uint64_t likeness_of(const Board& board) {
  std::string all;
  for (const Card& card : board.cards) {
    for (const int32_t number : {card.slots, card.memory, card.cores, card.numa, card.index, card.group,
                                 card.healthy ? 1 : 0, card.cordoned ? 1 : 0})
      all.append(std::to_string(number)) += ',';
    all += concat(card.model.size(), ':', card.model, card.mode.size(), ':', card.mode);
  }
  return std::hash<std::string>()(all);
}

inline std::span<const scoria_tenant> tenants_of(const Usage& card) {
  return {card.tenants, card.tenant_count};
}

/// The bits of `size` partitions from `start` on.
constexpr uint64_t partition_run(int32_t start, int32_t size) {
  return (size < 64 ? (uint64_t{1} << size) - 1 : all_partitions) << start;
}

/// Partitions state their cores in per cent, each rounded up, so those of a full card add up to more than it
/// has.
inline void allow_for_rounding(Card& card) {
  card.cores = std::min(card.cores, whole_percent) + std::min(card.slots, whole_percent);
}

/// For vendors that share by slot alone, and whose lists have 0 for memory and cores.
inline void count_slots_only(Board& board) {
  for (Card& card : board.cards) card.memory = card.cores = 0;
}

inline int32_t checked_amount(std::string_view what, Quantity amount) {
  if (amount.units() > std::numeric_limits<int32_t>::max()) refuse(what, " is too large for a card");
  return static_cast<int32_t>(amount.units());
}

/// Zero if the node does not list the resource.
inline int32_t capacity_of(Host host, const Node& node, std::string_view resource) {
  const Value status = Value(node.object)["status"];
  const Value listed =
      status["capacity"][resource] ? status["capacity"][resource] : status["allocatable"][resource];
  const Quantity amount = host.parse_quantity(SCORIA_MEMORY, listed.text()).value_or(Quantity());
  return checked_amount(resource, std::max(amount, Quantity()));
}

/// For vendors that register nothing: `count` cards like `sample`, named "<prefix><index>".
inline std::unique_ptr<Board> numbered_cards(std::string_view prefix, int64_t count, const Card& sample) {
  constexpr int64_t most = 1024;
  if (count < 1 || count > most) refuse("its capacity comes to ", count, " cards");
  auto board = std::make_unique<Board>();
  for (int32_t i = 0; i < count; ++i) {
    Card& card = board->cards.emplace_back(sample);
    card.id = concat(prefix, i);
    card.index = i;
  }
  return board;
}

}  // namespace scoria::device
