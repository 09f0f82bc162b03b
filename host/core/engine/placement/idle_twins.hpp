// Most of a large cluster's idle nodes are alike, so a backend need be asked about only one of each kind.
#pragma once

#include <array>

#include "core/engine/placement/shapes.hpp"

namespace scoria::host {

/// It serves one pass over the nodes for one shape's chip.
class IdleTwins {
 public:
  /// The reference engine asks about every node, so a backend that promises too much makes the two disagree.
  IdleTwins(const Settings& settings, const Shape::ChipUse& use)
      : enabled_(use.ask.ignores_ids && !settings.slow) {}

  /// Returns the position that was given with the first inventory like this one.
  size_t first_like(const scoria_inventory& inventory, size_t position) {
    const uint64_t likeness = inventory.idle_likeness;
    if (!enabled_ || likeness == 0) return position;
    std::pair<uint64_t, size_t>& known = known_[likeness % known_.size()];
    if (known.first != likeness) known = {likeness, position};
    return known.second;
  }

 private:
  bool enabled_;
  std::array<std::pair<uint64_t, size_t>, 8> known_{};
};

}  // namespace scoria::host
