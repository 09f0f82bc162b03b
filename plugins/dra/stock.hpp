// The devices that one node can use, and what is left of them.
#pragma once

#include "pool.hpp"

namespace scoria::dra {

using TaintRules = std::map<std::string, TaintRule>;

struct Stock {
  struct Item {
    const Device& device() const { return slice->devices[position]; }

    const Slice* slice;
    size_t position;
    const Pool* pool;
    std::string_view flaw;         ///< This is its pool's, and keeps it from being allocated.
    std::string_view unsupported;  ///< So does this unknown field.
    bool shareable;
    std::vector<const DeviceTaint*> taints;  ///< These are its own and those of the rules.
    std::vector<Draw> draws;                 ///< These refer to `counters`.

    bool taken = false;
    bool has_shares = false;
    Share capacity_left;  ///< It is empty unless the device is shareable.
  };

  struct Counter {
    const Pool* pool;
    size_t number;  ///< This is its number in the pool.
    Nanos left = 0;
  };

  /// Adds the slices of one pool that serve the node.
  void add(const Pool& pool, std::span<const Slice* const> slices, const Node& node, const TaintRules& rules);
  /// Reads anew what is taken.
  void refresh();

  std::vector<Item> items;
  std::vector<Counter> counters;
  std::string_view flaw;  ///< It is that of the first pool that has one.

  /// The last demand that was judged, and the verdict. Any change to the stock forgets them.
  uint64_t judged_demand = 0;
  Reason verdict = 0;
  int fallbacks = 0;  ///< The solution, if there is one, passes over so many options.
  int steps = 0;      ///< What that search took, and what it was allowed.
  int allowed_steps = 0;
};

}  // namespace scoria::dra
