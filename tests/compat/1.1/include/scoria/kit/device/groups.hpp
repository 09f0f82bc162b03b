// Keeping a container's cards within groups of well-connected ones.
#pragma once

#include "scoria/kit/device/offer.hpp"

namespace scoria::device {

inline int32_t offers_in_group(const Trial& trial, std::span<const Offer> offers, int32_t group) {
  int32_t count = 0;
  for (const Offer& offer : offers) count += trial.card_of(offer.grant).group == group ? 1 : 0;
  return count;
}

/// Orders the offers group by group, lowest `cost(size of the group)` first. Cards of no group come last.
template <typename Cost>
void order_by_group(const Trial& trial, std::span<Offer> offers, const Cost& cost) {
  while (!offers.empty()) {
    int32_t best = no_group;
    int64_t lowest = std::numeric_limits<int64_t>::max();
    for (const Offer& offer : offers) {
      const int32_t group = trial.card_of(offer.grant).group;
      if (group == no_group) continue;
      const int64_t price = cost(offers_in_group(trial, offers, group));
      if (price >= lowest) continue;
      best = group;
      lowest = price;
    }
    offers = offers.subspan(
        bring_forward(offers, [&](const Offer& offer) { return trial.card_of(offer.grant).group == best; }));
  }
}

inline void largest_group_first(const Trial& trial, std::span<Offer> offers) {
  order_by_group(trial, offers, [](int32_t size) { return -size; });
}

/// From 0 to 1: over the containers, the mean share of their cards that lies within one group.
inline double cohesion(const Trial& trial) {
  double sum = 0;
  for (const Demand& demand : trial.request.demands) {
    int32_t largest = 0;
    for (const Grant& grant : trial.grants) {
      const int32_t group = trial.card_of(grant).group;
      if (grant.container != demand.container || group == no_group) continue;
      int32_t size = 0;
      for (const Grant& other : trial.grants) {
        size += other.container == grant.container && trial.card_of(other).group == group ? 1 : 0;
      }
      largest = std::max(largest, size);
    }
    sum += static_cast<double>(largest) / demand.count;
  }
  return sum / static_cast<double>(trial.request.demands.size());
}

}  // namespace scoria::device
