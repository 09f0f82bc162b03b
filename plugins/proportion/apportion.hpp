#pragma once

#include <span>

#include "scoria/amounts.hpp"

namespace scoria {

struct Claimant {
  int32_t weight = 1;
  Quantity floor;    ///< It gets this whatever happens.
  Quantity ceiling;  ///< At least the floor. It has no use for more.
  Quantity share;    ///< Out.
};

/// Divides a pool by weight, in whole units, with none left over while someone has use for it. Where a unit
/// cannot be split, it goes to the earlier claimant.
inline void apportion(Quantity pool, std::span<Claimant> claimants) {
  // Everyone gets level x weight, within their bounds. The level only steers; the shares are integers.
  const auto share_at = [](const Claimant& claimant, double level) {
    const double ideal = level * claimant.weight + 0.5;
    if (ideal >= static_cast<double>(claimant.ceiling.units())) return claimant.ceiling;
    return std::clamp(Quantity(static_cast<int64_t>(ideal)), claimant.floor, claimant.ceiling);
  };
  const auto sum_at = [&](double level) {
    Quantity sum;
    for (const Claimant& claimant : claimants) sum += share_at(claimant, level);
    return sum;
  };

  double low = 0;
  double high = 2 * static_cast<double>(pool.units()) + 1;
  if (sum_at(high) <= pool) low = high;
  for (int round = 0; round < 100; ++round) {
    const double middle = (low + high) / 2;
    if (middle <= low || middle >= high) break;
    (sum_at(middle) <= pool ? low : high) = middle;
  }
  Quantity left = pool.beyond(sum_at(low));
  for (Claimant& claimant : claimants) {
    claimant.share = share_at(claimant, low);
    const Quantity extra = std::min(left, share_at(claimant, high) - claimant.share);
    claimant.share += extra;
    left -= extra;
  }
}

}  // namespace scoria
