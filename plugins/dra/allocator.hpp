// The search for devices that serve all of a pod's unallocated claims on one node.
#pragma once

#include "inventory.hpp"

namespace scoria::dra {

using DeviceClasses = std::map<std::string, DeviceClass, std::less<>>;

struct Demand {
  std::vector<const Claim*> claims;  ///< None has a problem, and all their classes exist.
  ClassCounts quota_left;            ///< A class that is not listed has no limit.
};

struct Pick {
  size_t claim;  ///< In Demand::claims.
  const Option* option;
  const Stock::Item* item;
};

/// Why a node cannot serve a demand.
struct Miss {
  enum Scope : uint8_t {
    ThisNode,
    AnyNode,  ///< A new node would not help.
    WholePod  ///< Kubernetes gives up the pod's attempt.
  };

  std::string words;  ///< They read well after a count of nodes.
  Scope scope = ThisNode;
};

/// The first solution in the order of requests, their options and the devices.
std::variant<std::vector<Pick>, Miss> allocate(const Demand& demand, const DeviceClasses& classes,
                                               const Stock& stock);

}  // namespace scoria::dra
