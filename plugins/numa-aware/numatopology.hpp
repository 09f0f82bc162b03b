// Reads Volcano's Numatopology, which covers cpus alone.
#pragma once

#include <set>
#include <tuple>

#include "report.hpp"

namespace scoria::numa {

class CpuLayout {
 public:
  /// Throws Refusal.
  CpuLayout(Host host, Value spec) {
    std::vector<std::tuple<int64_t, int64_t, int64_t, int64_t>> places;
    for (const Value cpu : spec["cpuDetail"]) {
      const auto number = [cpu](std::string_view key) {
        // The exporter leaves out a zero.
        const std::optional<int64_t> given = cpu[key] ? cpu[key].integer() : 0;
        if (!given) throw Refusal(concat("spec.cpuDetail.", cpu.key(), ".", key, " is not a whole number"));
        return *given;
      };
      const std::optional<int64_t> id = parse_integer(cpu.key());
      if (!id) throw Refusal(concat("spec.cpuDetail has the key ", cpu.key(), ", which is no cpu's number"));
      places.emplace_back(number("numa"), number("socket"), number("core"), *id);
    }
    std::ranges::sort(places);

    const Value reserved = spec["resReserved"]["cpu"];
    std::optional<Quantity> to_reserve = reserved ? quantity_of(host, "cpu", reserved) : Quantity();
    if (!to_reserve) throw Refusal("spec.resReserved.cpu is not a quantity");
    std::set<int64_t> zones;
    for (const auto& [zone, socket, core, id] : places) {
      zones.insert(zone);
      // The kubelet reserves whole cpus, from the lowest core up.
      cpus_[id] = {zones.size() - 1, to_reserve->positive()};
      *to_reserve -= Quantity(whole_cpu);
    }
    zones_ = zones.size();
    check_zone_count(zones_, "spec.cpuDetail");
  }

  size_t zones() const { return zones_; }

  Pool empty_pool() const {
    Pool pool;
    for (const auto& [id, cpu] : cpus_) {
      pool.capacity[cpu.zone] += Quantity(whole_cpu);
      if (!cpu.reserved) pool.allocatable[cpu.zone] += Quantity(whole_cpu);
    }
    return pool;
  }

  /// Counts the cpus of a set such as "0,2-4", less the reserved ones. Throws Refusal.
  ByZone count(std::string_view cpuset, std::string_view field) const {
    ByZone amounts;
    if (trim(cpuset).empty()) return amounts;
    std::set<int64_t> counted;
    for (const std::string_view range : split(cpuset, ',')) {
      const std::vector<std::string_view> ends = split(trim(range), '-');
      const std::optional<int64_t> first = parse_integer(ends.front());
      const std::optional<int64_t> last = parse_integer(ends.back());
      if (ends.size() > 2 || !first || !last || *first > *last)
        throw Refusal(concat(field, " is not a set of cpus such as 0,2-4"));
      for (auto cpu = cpus_.lower_bound(*first); cpu != cpus_.end() && cpu->first <= *last; ++cpu) {
        if (!cpu->second.reserved && counted.insert(cpu->first).second)
          amounts[cpu->second.zone] += Quantity(whole_cpu);
      }
    }
    return amounts;
  }

 private:
  struct Cpu {
    size_t zone;
    bool reserved;
  };

  std::map<int64_t, Cpu> cpus_;
  size_t zones_ = 0;
};

/// Throws Refusal.
inline Report read_numatopology(Host host, Value object) {
  const Value spec = object["spec"];
  Report report{.policy = read_policy(spec["policies"]["TopologyManagerPolicy"].text(),
                                      "spec.policies.TopologyManagerPolicy")};
  if (spec["policies"]["CPUManagerPolicy"].text() != "static") return report;
  const CpuLayout layout(host, spec);
  if (layout.zones() == 0) throw Refusal("spec.cpuDetail lists no cpu");
  report.zones = layout.zones();
  Pool& pool = report.pools["cpu"] = layout.empty_pool();
  pool.free = layout.count(spec["numares"]["cpu"]["allocatable"].text(), "spec.numares.cpu.allocatable");
  for (const Value pod : spec["podAllocations"]) {
    std::string cpuset;
    for (const Value container : pod["containerAllocations"]) {
      const std::string_view more = container["allocations"]["cpu"].text();
      if (!more.empty()) cpuset += concat(cpuset.empty() ? "" : ",", more);
    }
    report.cpus.emplace(pod["uid"].text(), layout.count(cpuset, "an entry of spec.podAllocations"));
  }
  return report;
}

}  // namespace scoria::numa
