// How far apart the pods of a job or a subgroup may be.
#pragma once

#include "tree.hpp"

namespace scoria {

constexpr std::string_view mode_annotation = "volcano.sh/network-topology-mode";
constexpr std::string_view tier_annotation = "volcano.sh/network-topology-highest-tier";

inline bool asks_for_topology(const Pod& pod) {
  const Value annotations = pod.annotations;
  return annotations[mode_annotation] || annotations[tier_annotation];
}

/// The strictest of all that is read into it. Each function throws Refusal for a hard limit that it cannot
/// read.
struct Limit {
  /// A networkTopology field.
  void read(Value topology, const Tree& tree) {
    if (!topology) return;
    asked = true;
    if (topology["mode"].text() == "soft") return;
    lower_to(topology["highestTierAllowed"].text(), "highestTierAllowed");
    const std::string_view name = topology["highestTierName"].text();
    if (name.empty()) return;
    const auto named = tree.tiers_by_name.find(name);
    if (named == tree.tiers_by_name.end())
      throw Refusal(concat("no tier of the network is named \"", name, "\""));
    lower_to(named->second);
  }

  void read(const Pod& pod) {
    if (!asks_for_topology(pod)) return;
    asked = true;
    const Value annotations = pod.annotations;
    if (annotations[mode_annotation].text() != "soft")
      lower_to(annotations[tier_annotation].text(), tier_annotation);
  }

  bool allows(const Tree::Branch& branch) const { return !tier || branch.tier <= *tier; }

  bool asked = false;
  std::optional<int64_t> tier;  ///< Without one, closeness is only preferred.

 private:
  void lower_to(int64_t highest) { tier = std::min(tier.value_or(highest), highest); }

  void lower_to(std::string_view written, std::string_view field) {
    if (written.empty()) return;
    const std::optional<int32_t> number = parse_integer<int32_t>(written);
    if (!number || *number < 0)
      throw Refusal(concat(field, " must be a whole number from 0, not \"", written, "\""));
    lower_to(*number);
  }
};

}  // namespace scoria
