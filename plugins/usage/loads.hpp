// Works out a node's load: what was measured, and an estimate for the pods that the measurement does not
// fully show. It never reads the clock, so a load changes only with the node's pods and the readings.
#pragma once

#include <functional>

#include "arguments.hpp"
#include "prometheus.hpp"
#include "scoria/kit/card_resources.hpp"

namespace scoria::usage {

/// Loads are integers, so that a sum over pods does not depend on their order.
inline constexpr int64_t one_percent = 10'000;
inline constexpr int64_t full_load = 100 * one_percent;

struct Load {
  int64_t expected() const { return std::min(measured + estimated, full_load); }
  bool operator==(const Load&) const = default;

  int64_t measured = 0;
  int64_t estimated = 0;
};

/// A measure without fresh data for the node is empty.
using NodeLoad = ByMeasure<std::optional<Load>>;

/// Returns the weighted mean of one part of the loads, from 0 to 1, or nothing if none counts.
template <typename Part>
std::optional<double> mean_of(const NodeLoad& loads, const ByMeasure<double>& weights, Part part) {
  double sum = 0;
  double weight = 0;
  for (const Measure measure : measures) {
    const std::optional<Load>& load = loads[measure];
    if (!load) continue;
    sum += weights[measure] * static_cast<double>(std::invoke(part, *load));
    weight += weights[measure];
  }
  return weight > 0 ? std::optional(sum / weight / full_load) : std::nullopt;
}

class Loads {
 public:
  Loads(Host host, const Arguments& arguments) : host_(host), arguments_(arguments) {}

  NodeLoad of(const Node& node) const {
    NodeLoad loads;
    for (const Measure measure : measures) {
      const auto& percents = readings[measure].percent_by_node;
      if (const auto found = percents.find(text(node.name)); found != percents.end())
        loads[measure] = Load{.measured = found->second * one_percent};
    }
    const Estimator& estimator = arguments_.estimator;
    const ByMeasure<double> weights{arguments_.weights[Cpu], arguments_.weights[Memory], 0};
    const bool at_risk = mean_of(loads, weights, &Load::measured) >= estimator.risk_threshold;
    for (const Measure measure : measures) {
      if (std::optional<Load>& load = loads[measure])
        load->estimated = estimate(node, measure, at_risk ? estimator.risk_factor : 1);
    }
    return loads;
  }

  ByMeasure<Reading> readings;

 private:
  int64_t estimate(const Node& node, Measure measure, double factor) const {
    int64_t sum = 0;
    for (const Pod* pod : pods_on(node)) {
      const double unseen = unseen_part(*pod, readings[measure].time);
      if (unseen <= 0) continue;
      const double part = measure == Gpu ? part_of_cards(*pod, node) * arguments_.estimator.request_ratio
                                         : part_of(*pod, node, measure, factor);
      sum += std::llround(std::min(part, 1.0) * unseen * full_load);
    }
    return sum;
  }

  /// A mean over the window shows a pod by the part of the window for which it has run.
  double unseen_part(const Pod& pod, int64_t measured_at) const {
    if (pod.terminating != 0) return 0;
    if (Value(pod.spec)["nodeName"].text().empty()) return 1;
    const auto age = static_cast<double>(std::max<int64_t>(measured_at - pod.scheduled, 0));
    return 1 - age / static_cast<double>(arguments_.window);
  }

  double part_of(const Pod& pod, const Node& node, Measure measure, double factor) const {
    const Estimator& estimator = arguments_.estimator;
    const Resource resource = measure == Cpu ? SCORIA_CPU : SCORIA_MEMORY;
    const Quantity room(host_.cluster().allocatable[resource][node.index]);
    const Amounts requests(pod.request);
    if (!requests[SCORIA_CPU].positive() && !requests[SCORIA_MEMORY].positive())
      return estimator.best_effort[measure].fraction_of(room) * factor;
    const double request = requests[resource].fraction_of(room);
    const double limit = std::max(limit_of(pod, resource).fraction_of(room), request);
    const double usual = request * estimator.request_ratio + (limit - request) * estimator.burst_ratio;
    return std::min(usual * factor, limit);
  }

  Quantity limit_of(const Pod& pod, Resource resource) const {
    Quantity sum;
    for (const Value container : Value(pod.spec)["containers"]) {
      if (const Value limit = container["resources"]["limits"][host_.name_of(resource)])
        sum += host_.parse_quantity(resource, limit.text()).value_or(Quantity());
    }
    return sum;
  }

  double part_of_cards(const Pod& pod, const Node& node) const {
    Quantity held;
    Quantity all;
    for (const scoria_inventory* inventory : inventories_of(node)) {
      const Resource count = inventory->count_resource;
      const int64_t cards =
          inventory->card_count > 0 ? inventory->card_count : host_.cluster().allocatable[count][node.index];
      all += Quantity(cards) * SCORIA_WHOLE_CARD;
      if (const std::optional<Resource> resource = cards_resource_of(host_, count))
        held += Amounts(pod.charge)[*resource];
    }
    return held.fraction_of(all);
  }

  Host host_;
  const Arguments& arguments_;
};

}  // namespace scoria::usage
