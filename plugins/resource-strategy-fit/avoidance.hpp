// Scarce resource avoidance, the part of the score that steers a pod away from what it does not ask for.
#pragma once

#include "arguments.hpp"
#include "idle_units.hpp"

namespace scoria::strategy {

class Avoidance {
 public:
  Avoidance(Host host, Value argument) {
    const Table table("sra", "", argument);
    table.allow_only({"enable", "resources", "weight", "resourceWeight"});
    if (!table.enabled()) return;
    weight_ = table.number("weight", 10, most_weight);
    const std::vector<std::string> names = table.resource_names();
    const Table weights = table.table("resourceWeight");
    weights.allow_only(names);
    for (const std::string& name : names) {
      scarce_.push_back({host.resource(name), weights.number(name, 1, most_weight)});
      total_weight_ += scarce_.back().weight;
    }
  }

  /// It is 0 unless the part is enabled.
  double weight() const { return weight_; }

  /// It runs from 0 to 1.
  double value(const Cluster& cluster, uint32_t node, Amounts request) const {
    double lost = 0;
    for (const auto [resource, weight] : scarce_) {
      const Units units = units_of(cluster, node, resource);
      if (units.all <= 0) continue;
      // Busy cards lose nothing to the pod now, but may once they are free. So they count half.
      const double idle = Quantity(units.idle).fraction_of(Quantity(units.all));
      lost += weight * (request[resource].positive() ? 1 : (1 + idle) / 2);
    }
    return total_weight_ > 0 ? 1 - lost / total_weight_ : 0;
  }

 private:
  struct Scarce {
    Resource resource;
    double weight;
  };

  double weight_ = 0;
  std::vector<Scarce> scarce_;
  double total_weight_ = 0;
};

}  // namespace scoria::strategy
