// The search for devices that serve all of a pod's unallocated claims on one node.
#pragma once

#include "inventory.hpp"

namespace scoria::dra {

struct Demand {
  std::vector<const Claim*> claims;  ///< None has a problem, and all their classes exist.
  ClassCounts quota_left;            ///< A class that is not listed has no limit.
};

struct Pick {
  size_t claim;  ///< In Demand::claims.
  const Option* option;
  const Stock::Item* item;
};

/// Other pods take devices and free them, and allocate the claims that they share with this one.
inline constexpr uint32_t any_cure =
    SCORIA_CURED_BY_PLACEMENT | SCORIA_CURED_BY_DEPARTURE | SCORIA_CURED_BY_OBJECT;

/// Why a node cannot serve a demand.
struct Miss {
  enum Scope : uint8_t {
    ThisNode,
    AnyNode,  ///< A new node would not help.
    WholePod  ///< Kubernetes gives up the pod's attempt.
  };

  std::string words;  ///< They read well after a count of nodes.
  Scope scope = ThisNode;
  uint32_t cures = any_cure;
  bool eviction_helps = false;
};

/// The longest search for one pod on one node. A step is one look at a device.
inline constexpr int most_steps = 100'000;

struct Searched {
  std::variant<std::vector<Pick>, Miss> result;
  int steps;  ///< If these are more than were allowed, the result is a Miss.
};

/// What the selectors of the class and then the option say of a device, and which one decided against it.
std::pair<Slice::Match, const Selector*> judge(const Option& option, const DeviceClass& device_class,
                                               const Slice& slice, size_t device);

/// The first solution in the order of requests, their options and the devices.
Searched allocate(const Demand& demand, const DeviceClasses& classes, const Stock& stock, int allowed_steps);

}  // namespace scoria::dra
