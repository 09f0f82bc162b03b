// What a pod would like of a node, each as a fraction from 0 to 1.
#pragma once

#include <array>

#include "scoria/kit/spread.hpp"

namespace scoria {

/// `side` is "nodeAffinity", "podAffinity" or "podAntiAffinity".
inline Value preferred_terms(const Pod& pod, std::string_view side) {
  return Value(pod.spec)["affinity"][side]["preferredDuringSchedulingIgnoredDuringExecution"];
}

class Preference : public Interface {
 public:
  /// Adds `weight` times each node's fraction to its sum.
  virtual void add(std::span<const uint32_t> nodes, double weight, std::span<double> sums) const = 0;
};

inline double weight_of(Value term) {
  return static_cast<double>(std::clamp<int64_t>(term["weight"].integer().value_or(1), 1, 100));
}

/// The share of the terms, by weight, that the node matches.
class NodePreference : public Preference {
 public:
  NodePreference(Host host, const Pod& pod) : host_(host) {
    for (const Value term : preferred_terms(pod, "nodeAffinity")) {
      terms_.emplace_back(NodeSelectorTerm(term["preference"]), weight_of(term));
      total_ += weight_of(term);
    }
  }

  void add(std::span<const uint32_t> nodes, double weight, std::span<double> sums) const override {
    for (size_t i = 0; i < nodes.size(); ++i) {
      for (const auto& [term, share] : terms_) {
        if (term.matches(host_.node(nodes[i]))) sums[i] += weight * share / total_;
      }
    }
  }

 private:
  Host host_;
  std::vector<std::pair<NodeSelectorTerm, double>> terms_;
  double total_ = 0;
};

/// The first pod in a domain makes most of the difference, and each further one a little more.
class PodPreference : public Preference {
 public:
  static constexpr std::array<std::string_view, 2> sides{"podAffinity", "podAntiAffinity"};

  static void sign(const Pod& pod, Signature signature) {
    for (const std::string_view side : sides) {
      for (const Value term : preferred_terms(pod, side)) {
        signature.add_text(concat(side, PodSelector::of_affinity(term["podAffinityTerm"], pod).identity()));
        signature.add(term);
      }
    }
  }

  static bool concerns(const Pod& pod) {
    return std::ranges::any_of(sides,
                               [&](std::string_view side) { return !preferred_terms(pod, side).empty(); });
  }

  PodPreference(Surroundings& surroundings, const Pod& pod) : cluster_(surroundings.cluster()) {
    for (const std::string_view side : sides) {
      for (const Value term : preferred_terms(pod, side)) {
        const Value about = term["podAffinityTerm"];
        const Neighbours pods{surroundings.topology(topology_key_of(about)),
                              surroundings.census({PodSelector::of_affinity(about, pod)})};
        terms_.push_back({pods, weight_of(term), side == sides.front()});
        total_ += weight_of(term);
      }
    }
  }

  void add(std::span<const uint32_t> nodes, double weight, std::span<double> sums) const override {
    for (const Term& term : terms_) {
      const DomainCounts counts = term.pods.count(cluster_);
      const double share = weight * term.weight / total_;
      for (size_t i = 0; i < nodes.size(); ++i) {
        const double solitude = falling(counts.around(nodes[i]));
        sums[i] += share * (term.attracts ? 1 - solitude : solitude);
      }
    }
  }

  /// 1 for none, a quarter for one, and ever less.
  static double falling(double pods) { return 1 / (1 + 3 * pods); }

 private:
  struct Term {
    Neighbours pods;
    double weight;
    bool attracts;
  };

  const Cluster& cluster_;
  std::vector<Term> terms_;
  double total_ = 0;
};

/// Highest in the emptiest domain, and nothing on a node that lacks a constraint's label.
class SpreadPreference : public Preference {
 public:
  explicit SpreadPreference(Spread spread) : spread_(std::move(spread)) {}

  void add(std::span<const uint32_t> nodes, double weight, std::span<double> sums) const override {
    const std::vector<Spread::Standing> standings = spread_.standings();
    const double share = weight / static_cast<double>(standings.size());
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (!spread_.covers(nodes[i])) continue;
      for (const Spread::Standing& each : standings) {
        const double lead = std::max(each.lead(nodes[i]), 0);
        sums[i] += share * PodPreference::falling(lead / each.max_skew);
      }
    }
  }

 private:
  Spread spread_;
};

/// How much of a pod's images a node has.
class Images {
 public:
  explicit Images(const Pod& pod) {
    for (const std::string_view list : {"initContainers", "containers"}) {
      for (const Value container : Value(pod.spec)[list]) {
        const std::string_view name = container["image"].text();
        if (name.empty()) continue;
        const bool tagged = name.substr(name.rfind('/') + 1).find(':') != std::string_view::npos;
        names_.push_back(concat(name, tagged ? "" : ":latest"));
      }
    }
    std::ranges::sort(names_);
  }

  const std::vector<std::string>& names() const { return names_; }

  /// The bounds are Kubernetes': small images count for nothing, and 1000 MiB a container for all.
  double fraction_on(const Node& node) const {
    constexpr double least = 23 << 20;
    constexpr double most_each = 1000 << 20;
    if (names_.empty()) return 0;
    double bytes = 0;
    for (const Value image : Value(node.object)["status"]["images"]) {
      for (const Value name : image["names"]) {
        if (const auto [first, end] = std::equal_range(names_.begin(), names_.end(), name.text());
            first != end)
          bytes += static_cast<double>(end - first) *
                   static_cast<double>(image["sizeBytes"].integer().value_or(0));
      }
    }
    return std::clamp((bytes - least) / (most_each * static_cast<double>(names_.size()) - least), 0.0, 1.0);
  }

 private:
  std::vector<std::string> names_;  ///< Sorted.
};

}  // namespace scoria
