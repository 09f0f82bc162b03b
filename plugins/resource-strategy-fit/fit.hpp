// The part of the score that packs some resources and spreads others.
#pragma once

#include "arguments.hpp"

namespace scoria::strategy {

constexpr std::string_view type_key = "volcano.sh/resource-strategy-scoring-type";
constexpr std::string_view weights_key = "volcano.sh/resource-strategy-weight";

struct Strategy {
  std::string pattern;  ///< It is a resource's name, or a prefix and a star.
  bool packs;
  double weight;
};

inline bool is_type(std::string_view word) {
  return word == "MostAllocated" || word == "LeastAllocated";
}

inline std::vector<Strategy> read_strategies(Value resources) {
  const Table all("resources", "", resources);
  std::vector<Strategy> strategies;
  for (const Value member : resources) {
    const std::string_view pattern = member.key();
    const size_t star = pattern.find('*');
    if (star == 0 || (star != std::string_view::npos && star + 1 != pattern.size()))
      all.fail(pattern, "may have one * only, at the end of a prefix");
    const Table entry = all.table(pattern);
    entry.allow_only({"type", "weight"});
    if (entry["type"] && !is_type(entry["type"].text()))
      entry.fail("type", "must be MostAllocated or LeastAllocated");
    // Volcano takes a weight of 0 for an absent one.
    const double weight = entry.number("weight", 1, most_weight);
    strategies.push_back(
        {std::string(pattern), entry["type"].text() == "MostAllocated", weight > 0 ? weight : 1});
  }
  return strategies;
}

/// The strategies that a pod's annotations put in place of the configured ones. Throws Refusal.
inline std::vector<Strategy> read_own_strategies(Host host, Value annotations) {
  const std::string_view type = annotations[type_key].text();
  if (!is_type(type)) throw Refusal(concat(type_key, " must be MostAllocated or LeastAllocated"));
  const Value weights = host.parse_json(annotations[weights_key].text());
  const std::string problem =
      concat(weights_key, " must be a JSON object of weights from 0 to ", most_weight);
  if (!weights.is_object()) throw Refusal(problem);
  std::vector<Strategy> strategies;
  for (const Value member : weights) {
    const double weight = member.number().value_or(-1);
    if (weight < 0 || weight > most_weight) throw Refusal(problem);
    if (weight > 0) strategies.push_back({std::string(member.key()), type == "MostAllocated", weight});
  }
  return strategies;
}

/// The exact name wins, and then the longest prefix.
inline const Strategy* strategy_for(const std::vector<Strategy>& strategies, std::string_view name) {
  const Strategy* best = nullptr;
  for (const Strategy& strategy : strategies) {
    const std::string_view pattern = strategy.pattern;
    if (pattern == name) return &strategy;
    const bool matches = pattern.ends_with('*') && name.starts_with(pattern.substr(0, pattern.size() - 1));
    if (matches && (best == nullptr || pattern.size() > best->pattern.size())) best = &strategy;
  }
  return best;
}

class Fit {
 public:
  Fit(Host host, const std::vector<Strategy>& strategies, Amounts request) {
    for (const auto [resource, quantity] : request) {
      // A node has no total of card memory or cores, though a prefix may match them.
      if (!quantity.positive() || host.on_card(resource)) continue;
      if (const Strategy* strategy = strategy_for(strategies, host.name_of(resource))) {
        terms_.push_back({resource, quantity, strategy->packs, strategy->weight});
        total_weight_ += strategy->weight;
      }
    }
  }

  /// It runs from 0 to 1.
  double value(const Cluster& cluster, uint32_t node) const {
    double sum = 0;
    for (const Term& term : terms_) {
      const Quantity allocatable(cluster.allocatable[term.resource][node]);
      if (!allocatable.positive()) continue;
      const Quantity taken = Quantity(cluster.used[term.resource][node]) + term.request;
      const double full = std::min(taken.fraction_of(allocatable), 1.0);
      sum += term.weight * (term.packs ? full : 1 - full);
    }
    return terms_.empty() ? 0 : sum / total_weight_;
  }

 private:
  struct Term {
    Resource resource;
    Quantity request;
    bool packs;
    double weight;
  };

  std::vector<Term> terms_;
  double total_weight_ = 0;
};

}  // namespace scoria::strategy
