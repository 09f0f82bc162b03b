// What a node's exporter says about its NUMA nodes, which are called zones here to tell them from nodes.
#pragma once

#include <array>
#include <numeric>

#include "demand.hpp"

namespace scoria::numa {

constexpr std::string_view policy_key = "volcano.sh/numa-topology-policy";

enum class Policy : uint8_t { None, BestEffort, Restricted, SingleNumaNode };

/// The names are in the order of Policy.
constexpr auto policy_names =
    std::to_array<std::string_view>({"none", "best-effort", "restricted", "single-numa-node"});

/// `field` names the place for the Refusal.
inline Policy read_policy(std::string_view word, std::string_view field) {
  if (word.empty()) return Policy::None;
  const auto* const found = std::ranges::find(policy_names, word);
  if (found == policy_names.end())
    throw Refusal(concat(field, " must be none, best-effort, restricted or single-numa-node"));
  return static_cast<Policy>(found - policy_names.begin());
}

/// It is twice the kubelet's usual limit, and bounds the search for a set of zones.
constexpr size_t most_zones = 16;

using ByZone = std::array<Quantity, most_zones>;

inline Quantity sum_of(const ByZone& amounts) {
  return std::accumulate(amounts.begin(), amounts.end(), Quantity());
}

/// One resource over the zones.
struct Pool {
  ByZone capacity;
  ByZone allocatable;
  ByZone free;
};

using Pools = std::map<std::string, Pool, std::less<>>;

struct Report {
  bool readable = true;
  Policy policy = Policy::None;
  bool aligns_whole_pod = false;
  size_t zones = 0;
  Pools pools;                                      ///< It has only the resources that the kubelet aligns.
  std::map<std::string, ByZone, std::less<>> cpus;  ///< Some exporters tell which pod UID holds which.
};

inline void check_zone_count(size_t zones, std::string_view field) {
  if (zones > most_zones)
    throw Refusal(concat(field, " has ", zones, " NUMA nodes, and the limit is ", most_zones));
}

}  // namespace scoria::numa
