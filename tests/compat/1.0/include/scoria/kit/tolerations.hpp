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
                          std::string(entry["effect"].text()), entry["operator"].text() == "Exists"});
    }
  }

  bool tolerate(const Taint& taint) const {
    return std::ranges::any_of(entries_, [&taint](const Entry& entry) {
      return (entry.effect.empty() || entry.effect == taint.effect) &&
             (entry.key.empty() || entry.key == taint.key) && (entry.any_value || entry.value == taint.value);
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
  struct Entry {
    std::string key;
    std::string value;
    std::string effect;
    bool any_value;
  };

  std::vector<Entry> entries_;
};

}  // namespace scoria
