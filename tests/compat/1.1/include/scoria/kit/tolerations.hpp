// Taints, and the tolerations of a pod.
#pragma once

#include "scoria/host.hpp"

namespace scoria {

struct Taint {
  std::string_view key;
  std::string_view value;
  std::string_view effect;
};

class Tolerations {
 public:
  explicit Tolerations(Value list) {
    for (const Value entry : list) {
      entries_.push_back({std::string(entry["key"].text()), std::string(entry["value"].text()),
                          std::string(entry["effect"].text()), operator_of(entry["operator"].text())});
    }
  }

  bool tolerate(const Taint& taint) const {
    return std::ranges::any_of(entries_, [&taint](const Entry& entry) {
      return (entry.effect.empty() || entry.effect == taint.effect) &&
             (entry.key.empty() || entry.key == taint.key) && entry.accepts(taint.value);
    });
  }

  /// The first of a node's taints that keeps such a pod off.
  std::optional<Taint> first_obstacle(Value taints) const {
    for (const Value entry : taints) {
      const Taint taint{entry["key"].text(), entry["value"].text(), entry["effect"].text()};
      if (taint.effect != "PreferNoSchedule" && !tolerate(taint)) return taint;
    }
    return std::nullopt;
  }

  /// How many of a node's PreferNoSchedule taints such a pod does not tolerate.
  int count_deterrents(Value taints) const {
    int count = 0;
    for (const Value entry : taints) {
      const Taint taint{entry["key"].text(), entry["value"].text(), entry["effect"].text()};
      if (taint.effect == "PreferNoSchedule" && !tolerate(taint)) ++count;
    }
    return count;
  }

 private:
  enum class Operator : uint8_t { Equal, Exists, Greater, Less, Unknown };

  static Operator operator_of(std::string_view name) {
    if (name.empty() || name == "Equal") return Operator::Equal;
    if (name == "Exists") return Operator::Exists;
    return name == "Gt" ? Operator::Greater : name == "Lt" ? Operator::Less : Operator::Unknown;
  }

  /// Kubernetes compares only numbers that have no plus sign and no leading zero.
  static std::optional<int64_t> plain_number(std::string_view words) {
    const std::optional<int64_t> number = parse_integer(words);
    return number && std::to_string(*number) == words ? number : std::nullopt;
  }

  struct Entry {
    bool accepts(std::string_view taint_value) const {
      if (comparison == Operator::Equal) return value == taint_value;
      if (comparison == Operator::Exists || comparison == Operator::Unknown)
        return comparison == Operator::Exists;
      const std::optional<int64_t> theirs = plain_number(taint_value);
      const std::optional<int64_t> own = plain_number(value);
      return theirs && own && (comparison == Operator::Greater ? *theirs > *own : *theirs < *own);
    }

    std::string key;
    std::string value;
    std::string effect;
    Operator comparison;
  };

  std::vector<Entry> entries_;
};

}  // namespace scoria
