// Which pods a ResourceQuota is about.
#pragma once

#include "scoria/kit/selector.hpp"

namespace scoria {

/// All that a scope can ask about a pod.
struct PodTraits {
  explicit PodTraits(const Pod& pod) {
    const Value spec = pod.spec;
    const Amounts request = pod.request;
    priority_class = spec["priorityClassName"].text();
    has_deadline = static_cast<bool>(spec["activeDeadlineSeconds"]);
    best_effort = !request[SCORIA_CPU].positive() && !request[SCORIA_MEMORY].positive();
    for (const std::string_view kind : {"podAffinity", "podAntiAffinity"}) {
      for (const Value terms : spec["affinity"][kind]) {
        for (const Value entry : terms) {
          const Value term = entry["podAffinityTerm"] ? entry["podAffinityTerm"] : entry;
          crosses_namespaces |= !term["namespaces"].empty() || term["namespaceSelector"];
        }
      }
    }
  }

  auto operator<=>(const PodTraits&) const = default;

  std::string priority_class;
  bool has_deadline;
  bool best_effort;
  bool crosses_namespaces = false;
};

class Scopes {
 public:
  Scopes() = default;
  explicit Scopes(Value spec) {
    for (const Value scope : spec["scopes"]) named_.emplace_back(scope.text());
    for (const Value expression : spec["scopeSelector"]["matchExpressions"]) {
      if (expression["scopeName"].text() == "PriorityClass") {
        priority_classes_.emplace_back(expression, "scopeName");
      } else {
        named_.emplace_back(expression["scopeName"].text());
      }
    }
  }

  bool empty() const { return named_.empty() && priority_classes_.empty(); }

  bool include(const PodTraits& pod) const {
    const auto priority_class =
        pod.priority_class.empty() ? std::nullopt : std::optional<std::string_view>(pod.priority_class);
    return std::ranges::all_of(named_, [&](const std::string& scope) { return in_scope(scope, pod); }) &&
           std::ranges::all_of(priority_classes_,
                               [&](const Requirement& each) { return each.holds_for(priority_class); });
  }

 private:
  static bool in_scope(std::string_view scope, const PodTraits& pod) {
    if (scope == "Terminating") return pod.has_deadline;
    if (scope == "NotTerminating") return !pod.has_deadline;
    if (scope == "BestEffort") return pod.best_effort;
    if (scope == "NotBestEffort") return !pod.best_effort;
    if (scope == "PriorityClass") return !pod.priority_class.empty();
    return scope == "CrossNamespacePodAffinity" && pod.crosses_namespaces;
  }

  std::vector<std::string> named_;
  std::vector<Requirement> priority_classes_;
};

}  // namespace scoria
