// Which of a server's free chips can talk to each other, and how well a pod fits among them.
#pragma once

#include "device_info.hpp"

namespace scoria::ascend {

/// How the chips are linked.
enum class Links : uint8_t {
  All,
  RingsOfFour,
  HalvesOfEight,
  WholePairs,  ///< Chips 2k and 2k+1 form a module or a board, and only one odd chip is taken from a pair.
  LoosePairs,  ///< The same, but any chips will do.
};

struct Layout {
  std::string_view name;
  Links links = Links::All;
  int32_t most_chips = 0;   ///< On a node.
  std::string_view counts;  ///< That a pod may ask for. Empty for any.
  bool heeds_network = false;
  bool needs_duo_boards = false;

  bool allows(int32_t count) const {
    const std::vector<std::string_view> allowed = device::items_of(counts);
    return counts.empty() ||
           std::find(allowed.begin(), allowed.end(), std::to_string(count)) != allowed.end();
  }
};

constexpr Layout module_910{"module", Links::RingsOfFour, 8, "1, 2, 4, 8", true};
constexpr Layout half_910{"half", Links::All, 4, "1, 2, 4", true};
constexpr Layout card_910{"card", Links::All, 8, ""};
constexpr Layout module_910b_8{"module-910b-8", Links::All, 8, "", true};
constexpr Layout module_910b_16{"module-910b-16", Links::HalvesOfEight, 16,
                                "1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16", true};
constexpr Layout module_a3{"module-a3-16", Links::WholePairs, 16, "2, 4, 6, 8, 10, 12, 14, 16", true};
constexpr Layout module_a3_alone{"module-a3-16", Links::WholePairs, 16, "1, 2, 4, 6, 8, 10, 12, 14, 16"};
constexpr Layout any_310p{"Ascend310P", Links::All, 64, ""};
constexpr Layout duo_board{"npu-310-strategy=card", Links::WholePairs, 32, "1, 2"};
constexpr Layout duo_chips{"duo=true", Links::LoosePairs, 16, "", false, true};
constexpr Layout duo_distributed{"distributed=true", Links::WholePairs, 16, "", false, true};

/// By the value of accelerator-type or of huawei.com/schedule_policy. Null for one that is not known.
inline const Layout* layout_of_910(std::string_view name, bool alone) {
  if (name == "module" || name == "chip4-node8") return &module_910;
  if (name == "half" || name == "chip4-node4") return &half_910;
  if (name.find("card") != std::string_view::npos || name == "chip1-node2") return &card_910;
  if (name == "module-910b-8" || name == "chip8-node8") return &module_910b_8;
  if (name == "module-910b-16" || name == "chip8-node16") return &module_910b_16;
  if (name == "module-a3-16" || name == "chip2-node16" || name == "chip2-node8")
    return alone ? &module_a3_alone : &module_a3;
  return nullptr;
}

struct Choice {
  Ids chips;            ///< Empty if no set will do.
  int32_t penalty = 0;  ///< For what it leaves behind.
};

inline Ids first_of(Ids ids, int32_t count) {
  ids.resize(std::ssize(ids) >= count ? static_cast<size_t>(count) : 0);
  return ids;
}

inline std::array<Ids, 2> split_at(const Ids& ids, int32_t boundary) {
  const auto middle = std::lower_bound(ids.begin(), ids.end(), boundary);
  return {Ids(ids.begin(), middle), Ids(middle, ids.end())};
}

/// From the side with the least `penalty(its free chips)`. The first wins a tie.
template <typename Penalty>
Choice from_one_side(const std::array<Ids, 2>& sides, int32_t count, const Penalty& penalty) {
  Choice best;
  for (const Ids& side : sides) {
    const auto size = static_cast<int32_t>(side.size());
    if (size >= count && (best.chips.empty() || penalty(size) < best.penalty))
      best = {first_of(side, count), penalty(size)};
  }
  return best;
}

inline Choice from_rings(const Ids& free, int32_t count) {
  if (count == 8) return {first_of(free, count)};
  // An even remainder can still serve a pod of two, so it comes before a smaller odd one.
  return from_one_side(split_at(free, 4), count, [count](int32_t size) {
    const int32_t left = size - count;
    return left / 2 + 2 * (left % 2);
  });
}

inline Choice from_halves(const Ids& free, int32_t count, bool alone) {
  constexpr int32_t half = 8;
  const std::array<Ids, 2> sides = split_at(free, half);
  if (count <= half) return from_one_side(sides, count, [count](int32_t size) { return size - count; });
  if (count == 2 * half) return {first_of(free, count)};
  // Within one pod, only chips i and i + 8 reach each other across the halves.
  Ids pairs;
  for (size_t i = 0; i < sides[0].size(); ++i) {
    const int32_t low = sides[0][i];
    if (alone && std::binary_search(sides[1].begin(), sides[1].end(), low + half)) {
      pairs.insert(pairs.end(), {low, low + half});
    } else if (!alone && i < sides[1].size()) {
      pairs.insert(pairs.end(), {low, sides[1][i]});
    }
  }
  return {first_of(pairs, count), (static_cast<int32_t>(pairs.size()) - count) / 2};
}

/// At most `most_lone` chips come from pairs that are half in use, and those go first.
inline Choice from_pairs(const Ids& free, int32_t count, int32_t most_lone) {
  Ids lone;
  Ids paired;
  for (const int32_t id : free) {
    if (std::binary_search(free.begin(), free.end(), id ^ 1)) {
      paired.push_back(id);
    } else if (std::ssize(lone) < most_lone) {
      lone.push_back(id);
    }
  }
  const bool splits_a_pair = (count - std::ssize(lone)) % 2 != 0;
  lone.insert(lone.end(), paired.begin(), paired.end());
  return {first_of(std::move(lone), count), splits_a_pair ? 1 : 0};
}

/// `free` is ascending. `alone` tells that the job has no other pod with chips.
inline Choice choose_chips(const Layout& layout, const Ids& free, int32_t count, bool alone) {
  switch (layout.links) {
    case Links::RingsOfFour:
      return from_rings(free, count);
    case Links::HalvesOfEight:
      return from_halves(free, count, alone);
    case Links::WholePairs:
      return from_pairs(free, count, count % 2);
    case Links::LoosePairs:
      return from_pairs(free, count, count);
    case Links::All:
      break;
  }
  return {first_of(free, count)};
}

struct ChipCounts {
  int32_t all = 0;
  int32_t healthy = 0;
  int32_t free = 0;
};

/// From 0 to 1. Undamaged nodes come first, and then the tightest fit, or the emptiest node.
inline double score_server(const Layout& layout, const ChipCounts& chips, int32_t penalty,
                           device::NodePolicy policy) {
  const double all = chips.all;
  if (policy == device::NodePolicy::Spread) return (chips.healthy - 1 + chips.free / all) / all;
  if (layout.links == Links::RingsOfFour)
    return (8 * (4 * chips.healthy - penalty) + 8 - chips.free) / (8 * 4 * 8 + 8.0);
  if (layout.links == Links::HalvesOfEight)
    return (16 * (chips.healthy - penalty) + 16 - chips.free) / (16 * 16 + 16.0);
  return (chips.healthy - (chips.free + penalty * all) / (2 * all)) / all;
}

}  // namespace scoria::ascend
