// The hard rule that keeps cpu and memory free for a node's idle cards.
#pragma once

#include "arguments.hpp"
#include "idle_units.hpp"

namespace scoria::strategy {

/// So much of `kept` stays free for each idle unit of `scarce`.
struct Reserve {
  Resource scarce;
  Resource kept;
  Quantity each;
};

inline std::vector<Reserve> read_reserves(Host host, Value argument) {
  constexpr int64_t most_proportion = 1'000'000;
  const Table table("proportional", "", argument);
  table.allow_only({"enable", "resources", "resourceProportion"});
  if (!table.enabled()) return {};
  const Table proportions = table.table("resourceProportion");
  std::vector<std::string> keys;
  std::vector<Reserve> reserves;
  const auto add = [&](const std::string& name, Resource kept, double unit) {
    keys.push_back(concat(name, ".", host.name_of(kept)));
    const Quantity each(std::llround(proportions.number(keys.back(), 1, most_proportion) * unit));
    if (each.positive()) reserves.push_back({host.resource(name), kept, each});
  };
  for (const std::string& name : table.resource_names()) {
    add(name, SCORIA_CPU, 1e3);
    add(name, SCORIA_MEMORY, 1e9);
  }
  proportions.allow_only(keys);
  return reserves;
}

class ReserveFilter : public NodeFilter {
 public:
  ReserveFilter(Host host, const std::vector<Reserve>& reserves, Amounts request) : cluster_(host.cluster()) {
    for (const Reserve& reserve : reserves) {
      const Quantity asked = request[reserve.kept];
      const int64_t units = request[reserve.scarce].units();
      // A pod within the share of its own cards harms no other card, even on a node that is short already.
      if (asked <= reserve.each * units) continue;
      const std::string words =
          concat("keeping its ", host.name_of(reserve.kept), " for idle ", host.name_of(reserve.scarce));
      const Reason reason =
          host.crowding_reason(words, SCORIA_CURED_BY_DEPARTURE | SCORIA_CURED_BY_PLACEMENT);
      checks_.push_back({reserve, asked, units, reason});
    }
  }

  /// A pod that takes a card and less than its share frees the rest. But the host retries a cached refusal
  /// only when room is given back.
  bool is_volatile() const override { return !checks_.empty(); }

  void filter(std::span<const uint32_t> nodes, std::span<Reason> reasons) const override {
    for (size_t i = 0; i < nodes.size(); ++i) {
      const auto failed =
          std::ranges::find_if(checks_, [&](const Check& check) { return fails(check, nodes[i]); });
      reasons[i] = failed == checks_.end() ? Reason{0} : failed->reason;
    }
  }

 private:
  struct Check {
    Reserve reserve;
    Quantity asked;
    int64_t units;
    Reason reason;
  };

  bool fails(const Check& check, uint32_t node) const {
    const auto& [scarce, kept, each] = check.reserve;
    const int64_t left_idle = units_of(cluster_, node, scarce).idle - check.units;
    const Quantity free = Quantity(cluster_.allocatable[kept][node]) - Quantity(cluster_.used[kept][node]);
    return left_idle > 0 && free - check.asked < each * left_idle;
  }

  const Cluster& cluster_;
  std::vector<Check> checks_;
};

}  // namespace scoria::strategy
