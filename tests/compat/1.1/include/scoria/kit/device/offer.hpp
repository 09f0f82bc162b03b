// What one card can give one container, or why it cannot.
#pragma once

#include "scoria/kit/device/request.hpp"

namespace scoria::device {

/// Later ones are nearer misses. A node is refused for the nearest miss among its cards.
enum class Verdict : uint8_t {
  Fits,
  // No eviction would cure these.
  Unhealthy,
  Cordoned,
  Unselected,
  WrongShape,
  NotCalled,
  WrongMode,
  WrongCount,
  NoProfile,
  TooSmall,
  TooFew,
  // These are down to the pods on the card.
  NoSlot,
  Taken,
  NoMemory,
  NoCores,
  NoPartition,
  WrongCompany,
  NoNumaNode,
  Unconnected,
  // The kit alone gives these, for a node as a whole.
  NoFreeCard,
  OutOfBudget,
};

constexpr bool is_crowding(Verdict verdict) {
  return verdict >= Verdict::NoSlot;
}

constexpr bool is_incurable(Verdict verdict) {
  return verdict != Verdict::Fits && !is_crowding(verdict);
}

struct Offer {
  Grant grant;
  int32_t reluctance = 0;  ///< The backend's own order. Lower goes first, whatever the policy.
  CardPolicy::Rank rank{};

  bool as_good_as(const Offer& other) const { return reluctance == other.reluctance && rank == other.rank; }
};

/// A pod on one node.
struct Trial {
  const Request& request;
  const Board& board;
  std::span<const Usage> cards;   ///< While cards are chosen, this includes the pod's earlier containers.
  std::span<const Grant> grants;  ///< The pod's, so far.

  const Card& card_of(const Grant& grant) const { return board.cards[grant.card]; }
};

inline Verdict room_for(const Grant& grant, const Usage& card) {
  if (grant.slots > card.slots || grant.memory > card.memory || grant.cores > card.cores)
    return Verdict::TooSmall;
  if (grant.slots > card.slots - card.used_slots) return Verdict::NoSlot;
  if (grant.memory > card.memory - card.used_memory) return Verdict::NoMemory;
  if (grant.cores > card.cores - card.used_cores) return Verdict::NoCores;
  if ((grant.partitions & card.used_partitions) != 0) return Verdict::NoPartition;
  return Verdict::Fits;
}

/// Whoever asks for `all_cores` is alone on the card, even if the node registers more than that.
inline Verdict time_for(const Grant& grant, const Usage& card, int32_t all_cores) {
  if (card.used_slots == 0) return Verdict::Fits;
  if (grant.cores >= all_cores || card.used_cores >= int64_t{all_cores} * card.used_slots)
    return Verdict::Taken;
  return card.cores > 0 && card.used_cores >= card.cores ? Verdict::NoCores : Verdict::Fits;
}

inline void occupy(Usage& card, const Grant& grant) {
  card.used_slots += grant.slots;
  card.used_memory += grant.memory;
  card.used_cores += grant.cores;
  card.used_partitions |= grant.partitions;
}

/// Moves the offers that `wanted` accepts to the front, and keeps the order otherwise. Returns their number.
template <typename Wanted>
size_t bring_forward(std::span<Offer> offers, const Wanted& wanted) {
  size_t front = 0;
  for (size_t i = 0; i < offers.size(); ++i) {
    if (!wanted(offers[i])) continue;
    for (size_t at = i; at > front; --at) std::swap(offers[at], offers[at - 1]);
    ++front;
  }
  return front;
}

}  // namespace scoria::device
