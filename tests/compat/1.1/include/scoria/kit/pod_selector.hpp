// Which pods an affinity term or a spread constraint is about.
#pragma once

#include <map>

#include "scoria/kit/selector.hpp"

namespace scoria {

/// The labels of namespaces. Each has its name as a label, even if its object is missing.
class Namespaces {
 public:
  static constexpr scoria_api_kind kind{SCORIA_STR("v1"), SCORIA_STR("Namespace"), SCORIA_STR("namespaces")};

  /// Whether its labels changed.
  bool observe(const scoria_object_args& change) {
    Labels labels;
    for (const Value label : Value(change.object)["metadata"]["labels"]) {
      if (label.key() != name_label) labels.emplace(label.key(), label.text());
    }
    const std::string name(text(change.name));
    const bool changed = labels_[name] != labels;
    if (labels.empty()) {
      labels_.erase(name);
    } else {
      labels_[name] = std::move(labels);
    }
    return changed;
  }

  bool matches(const LabelSelector& selector, std::string_view name) const {
    return !selector.absent() && std::ranges::all_of(selector.requirements(), [&](const Requirement& each) {
      return each.holds_for(label_of(name, each.key()));
    });
  }

 private:
  using Labels = std::map<std::string, std::string, std::less<>>;
  static constexpr std::string_view name_label = "kubernetes.io/metadata.name";

  std::optional<std::string_view> label_of(std::string_view name, std::string_view key) const {
    if (key == name_label) return name;
    const auto labels = labels_.find(name);
    if (labels == labels_.end()) return std::nullopt;
    const auto label = labels->second.find(key);
    if (label == labels->second.end()) return std::nullopt;
    return label->second;
  }

  std::map<std::string, Labels, std::less<>> labels_;
};

/// Making one throws Refusal for an unknown operator.
class PodSelector {
 public:
  static PodSelector of_affinity(Value term, const Pod& owner) {
    PodSelector selector(term["labelSelector"], term["namespaceSelector"]);
    for (const Value name : term["namespaces"]) selector.names_.emplace_back(name.text());
    std::ranges::sort(selector.names_);
    if (selector.names_.empty() && selector.namespace_labels_.absent())
      selector.names_.emplace_back(text(owner.namespace_name));
    // The API server merges these keys once, with the labels that the pod is created with.
    if (!Value(owner.object)["metadata"]["resourceVersion"]) {
      selector.merge(term["matchLabelKeys"], owner, Requirement::Operator::In);
      selector.merge(term["mismatchLabelKeys"], owner, Requirement::Operator::NotIn);
    }
    return selector;
  }

  static PodSelector of_spread(Value constraint, const Pod& owner) {
    PodSelector selector(constraint["labelSelector"], nullptr);
    selector.names_.emplace_back(text(owner.namespace_name));
    selector.merge(constraint["matchLabelKeys"], owner, Requirement::Operator::In);
    return selector;
  }

  bool matches(const Pod& pod, const Namespaces& namespaces) const {
    const std::string_view home = text(pod.namespace_name);
    return (std::binary_search(names_.begin(), names_.end(), home) ||
            namespaces.matches(namespace_labels_, home)) &&
           labels_.matches(pod.labels);
  }

  const LabelSelector& labels() const { return labels_; }
  const LabelSelector& namespace_labels() const { return namespace_labels_; }
  const std::vector<std::string>& namespace_names() const { return names_; }

  /// Selectors with equal identities match the same pods.
  std::string identity() const {
    std::string identity;
    const auto add = [&identity](std::string_view word) { identity += concat(word.size(), ":", word); };
    std::ranges::for_each(names_, add);
    for (const LabelSelector* selector : {&labels_, &namespace_labels_}) {
      identity += selector->absent() ? '-' : '+';
      for (const Requirement& each : selector->requirements()) {
        identity += concat("(", static_cast<int>(each.relation()), " ");
        add(each.key());
        std::ranges::for_each(each.values(), add);
      }
    }
    return identity + ";";
  }

 private:
  PodSelector(Value labels, Value namespace_labels) : labels_(labels), namespace_labels_(namespace_labels) {}

  void merge(Value keys, const Pod& owner, Requirement::Operator relation) {
    for (const Value key : keys) {
      if (const Value label = Value(owner.labels)[key.text()])
        labels_.require({key.text(), label.text(), relation});
    }
  }

  LabelSelector labels_;
  LabelSelector namespace_labels_;
  std::vector<std::string> names_;  ///< Sorted.
};

/// Of an affinity term or a spread constraint. Throws Refusal if there is none.
inline std::string_view topology_key_of(Value term) {
  const std::string_view key = term["topologyKey"].text();
  if (key.empty()) throw Refusal("a pod affinity term or spread constraint has no topologyKey");
  return key;
}

}  // namespace scoria
