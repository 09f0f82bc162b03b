// A Kunlunxin board has two wings, cards 0 to 3 and 4 to 7. The cards of a wing are linked, and so is each
// card to the one opposite. Sets of cards are masks here.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace scoria::kunlun {

constexpr int32_t board_size = 8;
constexpr uint32_t left_wing = 0x0F;
constexpr uint32_t right_wing = 0xF0;

constexpr bool holds(uint32_t set, uint32_t subset) {
  return (set & subset) == subset;
}

constexpr uint32_t first_cards(uint32_t set, int32_t count) {
  uint32_t rest = set;
  for (int32_t i = 0; i < count; ++i) rest &= rest - 1;
  return set & ~rest;
}

/// From the first wing that has one of these numbers of free cards.
constexpr uint32_t from_a_wing(uint32_t free, int32_t count, std::initializer_list<int32_t> sizes) {
  for (const int32_t size : sizes) {
    for (const uint32_t wing : {left_wing, right_wing}) {
      if (std::popcount(free & wing) == size) return first_cards(free & wing, count);
    }
  }
  return 0;
}

constexpr uint32_t linked_pair(uint32_t free) {
  if (const uint32_t pair = from_a_wing(free, 2, {2, 3, 4}); pair != 0) return pair;
  const uint32_t left = first_cards(free & (free >> 4), 1);
  return left | left << 4;
}

constexpr uint32_t linked_four(uint32_t free) {
  constexpr std::array<uint32_t, 8> sets{left_wing, right_wing, 0x33, 0xCC, 0x55, 0xAA, 0x99, 0x66};
  uint32_t first = 0;
  for (const uint32_t set : sets) {
    if (!holds(free, set)) continue;
    if (linked_pair(free & ~set) != 0) return set;
    if (first == 0) first = set;
  }
  return first;
}

/// The linked set to take, or 0. It breaks up as little as it can.
constexpr uint32_t linked_set(uint32_t free, int32_t count) {
  if (count == 1) return from_a_wing(free, 1, {1, 3, 2, 4});
  if (count == 2) return linked_pair(free);
  if (count == 4) return linked_four(free);
  return holds(free, left_wing | right_wing) ? free : 0;
}

constexpr int32_t raggedness(uint32_t set) {
  const auto of_wing = [](int32_t cards) { return cards == 4 ? 0 : 1 + int32_t{cards == 1}; };
  return set == 0 ? 1 : of_wing(std::popcount(set & left_wing)) + of_wing(std::popcount(set & right_wing));
}

/// From 0 to 1: how well a pod's cards suit a board on which others are busy.
constexpr double suitability(uint32_t taken, uint32_t busy) {
  switch (raggedness(taken) - raggedness(busy)) {
    case -1:
      return 1;
    case 0:
      return 2.0 / 3;
    case 2:
      return 0;
    default:
      return 1.0 / 3;
  }
}

}  // namespace scoria::kunlun
