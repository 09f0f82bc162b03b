// Predicts what the kubelet's topology manager does with a pod.
#pragma once

#include <bit>

#include "report.hpp"

namespace scoria::numa {

/// It has one bit for each zone.
using ZoneSet = uint32_t;

class Admission {
 public:
  struct Outcome {
    bool admitted = true;
    ZoneSet zones = 0;
  };

  /// The pools start as the report's, and lose what each pod takes.
  Admission(const Report& report, Pools& pools) : report_(report), pools_(pools) {}

  /// Takes the pod's room even if it is not admitted, since a pod that is on the node holds it somewhere.
  Outcome take(const Demand& demand) {
    reusable_.clear();
    Outcome outcome;
    if (report_.aligns_whole_pod) {
      take(demand.peak(), true, outcome);
    } else {
      for (const auto& [ask, lasts] : demand.containers()) take(ask, lasts, outcome);
    }
    return outcome;
  }

 private:
  struct Need {
    Quantity amount;
    Pool* pool;
    ByZone* reusable;
  };

  static bool has(ZoneSet set, size_t zone) { return (set >> zone & 1U) != 0; }

  void take(const Ask& ask, bool lasts, Outcome& outcome) {
    std::vector<Need> needs;
    for (const auto& [resource, amount] : ask) {
      const auto pool = pools_.find(resource);
      if (pool != pools_.end()) needs.push_back({amount, &pool->second, &reusable_[resource]});
    }
    if (needs.empty()) return;
    const ZoneSet preferred = preferred_set(needs);
    if (preferred == 0 && report_.policy != Policy::BestEffort) outcome.admitted = false;
    for (const Need& need : needs) outcome.zones |= take_from(preferred, need, lasts);
  }

  /// The kubelet prefers a set only if it is, for every resource, as small as would do on an empty node.
  ZoneSet preferred_set(const std::vector<Need>& needs) const {
    const size_t width = least_width(needs.front());
    if (std::ranges::any_of(needs, [&](const Need& need) { return least_width(need) != width; })) return 0;
    if (report_.policy == Policy::SingleNumaNode && width > 1) return 0;
    for (ZoneSet set = (1U << width) - 1; set < 1U << report_.zones; set = next_of_same_size(set)) {
      if (std::ranges::all_of(needs, [&](const Need& need) { return serves(set, need); })) return set;
    }
    return 0;
  }

  static ZoneSet next_of_same_size(ZoneSet set) {
    const ZoneSet carried = set + (1U << std::countr_zero(set));
    return carried | ((1U << (std::popcount(set) - std::popcount(carried))) - 1);
  }

  size_t least_width(const Need& need) const {
    ByZone sizes = need.pool->capacity;
    std::ranges::sort(sizes, std::greater());
    size_t width = 0;
    for (Quantity sum; sum < need.amount && width < report_.zones; ++width) sum += sizes[width];
    return width;
  }

  /// A set must take in all that the pod's init containers have left behind.
  bool serves(ZoneSet set, const Need& need) const {
    Quantity room;
    for (size_t zone = 0; zone < report_.zones; ++zone) {
      if (has(set, zone)) {
        room += need.pool->free[zone] + (*need.reusable)[zone];
      } else if ((*need.reusable)[zone].positive()) {
        return false;
      }
    }
    return room >= need.amount;
  }

  /// Takes from the preferred zones first, and from the roomiest of them. Returns the zones that gave any.
  ZoneSet take_from(ZoneSet preferred, const Need& need, bool lasts) const {
    ByZone& free = need.pool->free;
    ByZone& reusable = *need.reusable;
    std::vector<size_t> order(report_.zones);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t zone) {
      return std::pair(has(preferred, zone), free[zone] + reusable[zone]);
    });
    ZoneSet used = 0;
    Quantity left = need.amount;
    for (const size_t zone : order) {
      const Quantity taken = std::min(left, free[zone] + reusable[zone]);
      if (!taken.positive()) continue;
      free[zone] -= taken.beyond(reusable[zone]);
      reusable[zone] = lasts ? reusable[zone].beyond(taken) : std::max(reusable[zone], taken);
      left -= taken;
      used |= 1U << zone;
    }
    return used;
  }

  const Report& report_;
  Pools& pools_;
  std::map<std::string_view, ByZone> reusable_;
};

}  // namespace scoria::numa
