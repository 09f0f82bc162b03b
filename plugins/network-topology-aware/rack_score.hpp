// The score that keeps idle racks whole, and a job's pods rack by rack.
#pragma once

#include "occupancy.hpp"
#include "scoria/hooks.hpp"

namespace scoria {

/// The most that each part of the score gives.
struct RackWeights {
  std::string_view name;
  double in_use;
  double order;
};

/// This settles near ties only, so that the configured scores still choose between unlike nodes.
constexpr RackWeights for_plain_pods{"plain", 0.01, 0.0005};
/// The job's racks are already chosen, and filling one after another keeps neighbouring ranks together.
constexpr RackWeights for_confined_pods{"confined", 0, 0.25};
/// Pods without cards should still keep off the nodes that have some.
constexpr RackWeights for_confined_helpers{"helper", 0, 0.02};
/// This is less than any preference is worth.
constexpr RackWeights for_choosy_pods{"choosy", 0.00002, 0};

inline bool has_preferences(const Pod& pod) {
  const Value spec = pod.spec;
  for (const Value affinity : spec["affinity"]) {
    if (!affinity["preferredDuringSchedulingIgnoredDuringExecution"].empty()) return true;
  }
  for (const Value constraint : spec["topologySpreadConstraints"]) {
    if (constraint["whenUnsatisfiable"].text() == "ScheduleAnyway") return true;
  }
  return static_cast<bool>(Value(pod.annotations)["hami.io/node-scheduler-policy"]);
}

class RackScore : public NodeScore {
 public:
  /// `fresh` brings the occupancy up to date with the nodes.
  RackScore(std::function<const Occupancy&()> fresh, const RackWeights& weights, Use use)
      : fresh_(std::move(fresh)), weights_(weights), use_(use) {}

  void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const override {
    const Occupancy& occupancy = fresh_();
    for (size_t i = 0; i < nodes.size(); ++i) {
      const Occupancy::Standing& standing = occupancy.standing(nodes[i]);
      scores[i] = to_score(weights_.in_use / (1 + standing.idle_branches[static_cast<size_t>(use_)]) +
                           weights_.order * standing.place);
    }
  }

 private:
  std::function<const Occupancy&()> fresh_;
  RackWeights weights_;
  Use use_;
};

}  // namespace scoria
