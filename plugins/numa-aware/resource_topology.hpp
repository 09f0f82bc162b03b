// Reads a NodeResourceTopology, which covers cpus, memory and devices.
#pragma once

#include "report.hpp"

namespace scoria::numa {

/// Older exporters give the policy and the scope in one word, such as SingleNUMANodePodLevel.
inline void read_combined_policy(std::string_view word, Report& report) {
  constexpr auto stems =
      std::to_array<std::string_view>({"None", "BestEffort", "Restricted", "SingleNUMANode"});
  const auto* const stem = std::ranges::find_if(stems, [word](auto each) { return word.starts_with(each); });
  if (stem == stems.end()) throw Refusal("topologyPolicies names no known policy");
  report.policy = static_cast<Policy>(stem - stems.begin());
  report.aligns_whole_pod = word.ends_with("PodLevel");
}

inline void read_topology_manager(Value object, Report& report) {
  if (const Value word = object["topologyPolicies"].at(0)) read_combined_policy(word.text(), report);
  for (const Value attribute : object["attributes"]) {
    const std::string_view name = attribute["name"].text();
    const std::string_view value = attribute["value"].text();
    if (name == "topologyManagerPolicy")
      report.policy = read_policy(value, "the attribute topologyManagerPolicy");
    if (name == "topologyManagerScope") report.aligns_whole_pod = value == "pod";
  }
}

/// The kubelet prefers low numbers, and exporters list zones such as node-0 in any order.
inline std::vector<Value> zones_in_order(Value object) {
  std::vector<Value> zones;
  for (const Value zone : object["zones"]) {
    if (zone["type"].text() == "Node" && !zone["resources"].empty()) zones.push_back(zone);
  }
  check_zone_count(zones.size(), "zones");
  std::ranges::stable_sort(zones, {}, [](Value zone) {
    const std::string_view name = zone["name"].text();
    return std::pair(name.size(), name);
  });
  return zones;
}

inline void read_zone(Host host, Value zone, Report& report) {
  for (const Value entry : zone["resources"]) {
    const std::string resource(entry["name"].text());
    const auto amount = [&](std::string_view key) {
      const std::optional<Quantity> quantity = quantity_of(host, resource, entry[key]);
      if (quantity && *quantity >= Quantity()) return *quantity;
      throw Refusal(concat("zone ", zone["name"].text(), ": ", key, " of ", resource, " is not a quantity"));
    };
    Pool& pool = report.pools[resource];
    pool.allocatable[report.zones] = amount("allocatable");
    pool.free[report.zones] = std::min(amount("available"), pool.allocatable[report.zones]);
    // The memory manager alone leaves out what is reserved when it works out how many zones would suffice.
    pool.capacity[report.zones] = amount(is_memory(resource) ? "allocatable" : "capacity");
  }
  ++report.zones;
}

/// Throws Refusal.
inline Report read_resource_topology(Host host, Value object) {
  Report report;
  read_topology_manager(object, report);
  for (const Value zone : zones_in_order(object)) read_zone(host, zone, report);
  // Without their static policies, the kubelet has no cpus or memory to pin, though the zones have some.
  std::erase_if(report.pools, [](const auto& entry) {
    const auto& [resource, pool] = entry;
    return (resource == "cpu" || is_memory(resource)) && !sum_of(pool.allocatable).positive();
  });
  return report;
}

}  // namespace scoria::numa
