// The hard rules that an object can depend on, and that some plugin must then implement.
#pragma once

#include <array>
#include <bitset>
#include <string_view>

#include "scoria/abi/module.h"

namespace scoria::host {

enum class Rule {
  Gang,
  Cordon,
  Taints,
  NodeAffinity,
  HostPorts,
  PodAffinity,
  TopologySpread,
  Volumes,
  ResourceClaims,
  NetworkTopology,
  Subgroups,
  NodeGroups,
  NumaPolicy,
};

/// The names are in the order of Rule.
constexpr auto rule_names = std::to_array<std::string_view>({
    SCORIA_RULE_GANG,
    SCORIA_RULE_CORDON,
    SCORIA_RULE_TAINTS,
    SCORIA_RULE_NODE_AFFINITY,
    SCORIA_RULE_HOST_PORTS,
    SCORIA_RULE_POD_AFFINITY,
    SCORIA_RULE_TOPOLOGY_SPREAD,
    SCORIA_RULE_VOLUMES,
    SCORIA_RULE_RESOURCE_CLAIMS,
    SCORIA_RULE_NETWORK_TOPOLOGY,
    SCORIA_RULE_SUBGROUPS,
    SCORIA_RULE_NODE_GROUPS,
    SCORIA_RULE_NUMA_POLICY,
});

class RuleSet {
 public:
  void add(Rule rule, bool applies = true) {
    if (applies) bits_.set(static_cast<size_t>(rule));
  }
  void add(RuleSet other) { bits_ |= other.bits_; }
  bool has(Rule rule) const { return bits_.test(static_cast<size_t>(rule)); }

  /// The name of a rule that is here but not in `implemented`. Empty if there is none.
  std::string_view first_beyond(RuleSet implemented) const {
    const auto missing = bits_ & ~implemented.bits_;
    for (size_t i = 0; missing.any() && i < rule_names.size(); ++i) {
      if (missing.test(i)) return rule_names[i];
    }
    return {};
  }

  bool operator==(const RuleSet&) const = default;

 private:
  std::bitset<rule_names.size()> bits_;
};

}  // namespace scoria::host
