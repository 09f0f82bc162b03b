// The nodes that a pod asks for by their labels.
#pragma once

#include "scoria/kit/selector.hpp"

namespace scoria {

/// A pod's nodeSelector and required node affinity together.
class NodeAffinity {
 public:
  static Value required_by(Value spec) {
    return spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  }

  explicit NodeAffinity(Value spec) : has_terms_(required_by(spec)) {
    for (const Value label : spec["nodeSelector"]) labels_.emplace_back(label.key(), label.text());
    for (const Value term : required_by(spec)["nodeSelectorTerms"]) terms_.emplace_back(term);
  }

  bool matches(const Node& node) const {
    return std::ranges::all_of(labels_,
                               [&](const Requirement& label) { return label.holds_in(node.labels); }) &&
           (!has_terms_ ||
            std::ranges::any_of(terms_, [&](const NodeSelectorTerm& term) { return term.matches(node); }));
  }

 private:
  std::vector<Requirement> labels_;
  bool has_terms_;
  std::vector<NodeSelectorTerm> terms_;
};

}  // namespace scoria
