// The network of a made-up world: its HyperNodes, its jobs' limits and subgroups, and an audit of them.
#pragma once

#include <random>

#include "support/test_cluster.hpp"

namespace scoria::host {

/// It draws its own random numbers, so a world is otherwise the same with and without one.
class Network {
 public:
  explicit Network(uint32_t seed) : random_(seed) {}

  /// New HyperNodes to apply, at first and then now and again. Some overlap. Empty if nothing changes.
  std::string rewire();

  /// More members for a PodGroup's spec, or for a pod's annotations. Often none.
  std::string group_spec();
  std::string annotations();

  /// Call just after the decision. Returns a line for each limit or subgroup that it breaks.
  std::vector<std::string> audit(const Cluster& cluster, const Decision& decision);

  int confined_binds = 0;
  int subgroup_binds = 0;

 private:
  int below(int bound) { return static_cast<int>(random_() % static_cast<uint32_t>(bound)); }
  std::string topology();
  bool within(int64_t tier, const std::vector<const Pod*>& pods) const;
  void audit(const Pod& pod, std::vector<std::string>& lines);

  std::mt19937 random_;
  std::map<std::string, std::pair<int64_t, std::set<std::string>>> hypernodes_;  ///< Tiers and all nodes.
};

}  // namespace scoria::host
