// What a pod asks of one chip model, after defaults and rounding.
#pragma once

#include <unordered_map>

#include "scoria/kit/device/policy.hpp"
#include "scoria/kit/device/selector.hpp"

namespace scoria::device {

/// One container's wish. Amounts are for each of its cards.
struct Demand {
  int32_t count = 0;
  int32_t memory = 0;   ///< MiB.
  int32_t percent = 0;  ///< Of the card's memory, if `memory` is 0.
  int32_t cores = 0;
  bool whole = false;  ///< It names no part of a card, so a plain device plugin could serve it.
  /// Cores are shares of time: all of them mean a card to itself, and none mean whatever is left over.
  bool shares_time = true;
  uint32_t variant = 0;  ///< The backend's own.

  // The kit fills in the rest.
  uint32_t container = 0;
  bool transient = false;
  std::string stated;  ///< Its size in the pod's own words.
  mutable Reason too_small = 0;

  int32_t memory_on(const Usage& card) const {
    if (memory > 0 || percent == 0 || card.memory == 0) return memory;
    // To a node plugin, 0 means no limit.
    return std::max(1, static_cast<int32_t>(int64_t{card.memory} * percent / whole_percent));
  }
};

/// As a rating's weight, it leaves the node policy to settle ties.
constexpr double decisive = 0.99;

/// A backend that reads more from a pod derives from this.
struct Request : Prepared {
  std::vector<Demand> demands;  ///< In order of container.
  Policies policies;
  Selector selector;
  bool one_numa_node = false;  ///< For each container.
  /// How much of a node's score comes from Chip::rate, from 0 to 1. The rest comes from the node policy.
  double rating_weight = 0;
  /// The sharing device plugin cannot serve a pod of this shape, though the vendor's plain one can.
  bool plain_plugin_only = false;
  /// The kit's own: hashes of the states of cards on which its search has failed, and whether by its budget.
  mutable std::unordered_map<size_t, bool> failed_searches;

  const Demand& demand_of(const Grant& grant) const {
    for (const Demand& demand : demands) {
      if (demand.container == grant.container) return demand;
    }
    throw std::logic_error("a grant is for a container that asked for none");
  }

  bool has_several_cards_in_a_container() const {
    return std::any_of(demands.begin(), demands.end(), [](const Demand& demand) { return demand.count > 1; });
  }

  /// A plain device plugin picks the cards itself, so it can honour no rule about which.
  bool suits_plain_plugin() const {
    return selector.empty() && !(one_numa_node && has_several_cards_in_a_container()) &&
           std::all_of(demands.begin(), demands.end(), [](const Demand& demand) { return demand.whole; });
  }

  /// The most of `amount(demand)` that the containers need at any one time.
  template <typename Amount>
  int64_t peak(const Amount& amount) const {
    Quantity running;
    Quantity most;
    for (const Demand& demand : demands) {
      const Quantity with_this = running + Quantity(amount(demand));
      most = std::max(most, with_this);
      if (!demand.transient) running = with_this;
    }
    return most.units();
  }
};

}  // namespace scoria::device
