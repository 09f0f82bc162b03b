// Kubernetes' label selectors and node selectors, parsed once and matched often.
#pragma once

#include "scoria/host.hpp"

namespace scoria {

/// One entry of matchExpressions, matchFields, matchLabels or nodeSelector.
class Requirement {
 public:
  enum class Operator { In, NotIn, Exists, DoesNotExist, Gt, Lt };

  Requirement(std::string_view key, std::string_view only_value, Operator relation = Operator::In)
      : key_(key), operator_(relation), values_{std::string(only_value)} {}

  /// Throws Refusal for an unknown operator.
  explicit Requirement(Value expression, std::string_view key_field = "key")
      : key_(expression[key_field].text()), operator_(operator_named(expression["operator"].text())) {
    for (const Value value : expression["values"]) values_.emplace_back(value.text());
    if (values_.size() <= few_values) return;
    sorted_values_ = values_;
    std::ranges::sort(sorted_values_);
  }

  const std::string& key() const { return key_; }
  Operator relation() const { return operator_; }
  const std::vector<std::string>& values() const { return values_; }

  bool holds_in(Value labels) const {
    const Value label = labels[key_];
    return holds_for(label.raw() != nullptr ? std::optional(label.text()) : std::nullopt);
  }

  bool holds_for(std::optional<std::string_view> actual) const {
    switch (operator_) {
      case Operator::In:
        return listed(actual);
      case Operator::NotIn:
        return !listed(actual);
      case Operator::Exists:
        return actual.has_value();
      case Operator::DoesNotExist:
        return !actual;
      default:
        return actual && values_.size() == 1 &&
               compares(parse_integer(*actual), parse_integer(values_.front()));
    }
  }

 private:
  static constexpr size_t few_values = 8;

  static Operator operator_named(std::string_view name) {
    int index = 0;
    for (const std::string_view known : {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"}) {
      if (name == known) return static_cast<Operator>(index);
      ++index;
    }
    throw Refusal(concat("a selector has the unknown operator \"", name, "\""));
  }

  bool listed(std::optional<std::string_view> actual) const {
    if (!actual) return false;
    if (sorted_values_.empty()) return std::ranges::find(values_, *actual) != values_.end();
    return std::binary_search(sorted_values_.begin(), sorted_values_.end(), *actual);
  }

  bool compares(std::optional<int64_t> actual, std::optional<int64_t> bound) const {
    return actual && bound && (operator_ == Operator::Gt ? *actual > *bound : *actual < *bound);
  }

  std::string key_;
  Operator operator_ = Operator::In;
  std::vector<std::string> values_;
  std::vector<std::string> sorted_values_;  ///< Empty if there are few.
};

class LabelSelector {
 public:
  /// An absent selector matches nothing, and an empty one everything.
  explicit LabelSelector(Value selector) : absent_(!selector) {
    for (const Value label : selector["matchLabels"]) requirements_.emplace_back(label.key(), label.text());
    for (const Value expression : selector["matchExpressions"]) requirements_.emplace_back(expression);
  }

  bool absent() const { return absent_; }
  const std::vector<Requirement>& requirements() const { return requirements_; }
  void require(Requirement requirement) { requirements_.push_back(std::move(requirement)); }

  bool matches(Value labels) const {
    return !absent_ &&
           std::ranges::all_of(requirements_, [&](const Requirement& each) { return each.holds_in(labels); });
  }

 private:
  bool absent_;
  std::vector<Requirement> requirements_;
};

/// One of nodeSelectorTerms. An empty one matches nothing.
class NodeSelectorTerm {
 public:
  explicit NodeSelectorTerm(Value term) {
    for (const Value expression : term["matchExpressions"]) labels_.emplace_back(expression);
    for (const Value expression : term["matchFields"]) fields_.emplace_back(expression);
  }

  bool matches(const Node& node) const {
    const auto label_holds = [&](const Requirement& each) { return each.holds_in(node.labels); };
    const auto field_holds = [&](const Requirement& each) {
      return each.holds_for(each.key() == "metadata.name" ? text(node.name) : "");
    };
    return !(labels_.empty() && fields_.empty()) && std::ranges::all_of(labels_, label_holds) &&
           std::ranges::all_of(fields_, field_holds);
  }

 private:
  std::vector<Requirement> labels_;
  std::vector<Requirement> fields_;
};

}  // namespace scoria
