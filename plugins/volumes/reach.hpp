// The nodes from which storage can be used.
#pragma once

#include "scoria/kit/selector.hpp"

namespace scoria {

/// The constructors throw Refusal for an unknown operator.
class Reach {
 public:
  /// A term holds only on nodes that meet all of these, and each has the operator In.
  using Hints = std::vector<Requirement>;

  /// From a volume's nodeAffinity. Without one, it reaches every node.
  static Reach of_affinity(Value affinity) {
    const Value required = affinity["required"];
    Reach reach(required, LabelSelector({}));
    reach.everywhere_ = !required;
    if (reach.everywhere_) reach.hints_.emplace_back();
    for (const Value term : required["nodeSelectorTerms"]) {
      reach.terms_.emplace_back(term);
      Hints& hints = reach.hints_.emplace_back();
      for (const Value expression : term["matchExpressions"]) add_hint(hints, Requirement(expression));
    }
    return reach;
  }

  /// From a label selector. Without one, it reaches no node.
  static Reach of_selector(Value selector) {
    Reach reach(selector, LabelSelector(selector));
    if (selector) reach.hints_.emplace_back();
    for (const Requirement& each : reach.selector_.requirements()) add_hint(reach.hints_.back(), each);
    return reach;
  }

  bool covers(const Node& node) const {
    return everywhere_ || selector_.matches(node.labels) ||
           std::ranges::any_of(terms_, [&](const NodeSelectorTerm& term) { return term.matches(node); });
  }

  /// Equal only for equal reaches.
  const std::string& signature() const { return signature_; }

  /// One entry for each alternative term.
  const std::vector<Hints>& hints() const { return hints_; }

 private:
  Reach(Value source, LabelSelector selector) : selector_(std::move(selector)) { sign(source); }

  static void add_hint(Hints& hints, const Requirement& requirement) {
    if (requirement.relation() == Requirement::Operator::In) hints.push_back(requirement);
  }

  void sign(Value value) {
    signature_ += concat(value.kind(), ",", value.size(), ",", value.text().size(), ":", value.text());
    for (const Value part : value) {
      if (value.is_object()) signature_ += concat(part.key().size(), ":", part.key());
      sign(part);
    }
  }

  bool everywhere_ = false;
  std::vector<NodeSelectorTerm> terms_;
  LabelSelector selector_;
  std::vector<Hints> hints_;
  std::string signature_;
};

}  // namespace scoria
