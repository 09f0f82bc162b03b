// Puts pods of like run times together, so that a node comes wholly free instead of keeping one long pod.
#pragma once

#include <bit>

#include "scoria/plugin.hpp"

namespace scoria::packing {

/// Pods whose run time nobody has stated are of this class, as are the longest.
constexpr int endless_class = 5;

/// The classes end at 15 minutes, and at four times the one before. Each is a shape of its own, so they are
/// few.
inline int lifetime_class_of(const Pod& pod) {
  constexpr int64_t shortest = 900'000;
  const int64_t time = likely_run_time(pod);
  if (time <= 0) return endless_class;
  return std::min(static_cast<int>(std::bit_width(static_cast<uint64_t>(time / shortest)) + 1) / 2,
                  endless_class);
}

/// It runs from 0, for a node whose longest pod with such cards is of this class, to 1.
inline double lifetime_misfit(int own_class, const scoria_inventory& inventory) {
  // A short pod on a node of long ones only takes room that another long one could have had.
  constexpr double shorter_weight = 0.25;
  int longest = -1;
  for (const Pod* pod : pods_on(*inventory.node)) {
    if (Amounts(pod->request)[inventory.count_resource].positive())
      longest = std::max(longest, lifetime_class_of(*pod));
  }
  if (longest < 0) return 1;
  return (own_class > longest ? own_class - longest : shorter_weight * (longest - own_class)) / endless_class;
}

}  // namespace scoria::packing
