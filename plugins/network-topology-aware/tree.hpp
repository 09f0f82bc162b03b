// The network as a tree, and where each node hangs in it.
#pragma once

#include <map>

#include "scoria/host.hpp"

namespace scoria {

/// Branches are numbered. Tiers never fall on the way up, and every way ends at `top`, the whole cluster.
class Tree {
 public:
  static constexpr uint32_t top = 0;

  struct Branch {
    std::string name;
    int64_t tier = 0;
    uint32_t parent = top;
  };

  uint32_t add(Branch branch) {
    branches.push_back(std::move(branch));
    return static_cast<uint32_t>(branches.size() - 1);
  }

  bool holds(uint32_t upper, uint32_t lower) const {
    while (lower != upper && lower != top) lower = branches[lower].parent;
    return lower == upper;
  }

  /// The lowest branch that holds both.
  uint32_t meet(uint32_t a, uint32_t b) const {
    while (!holds(a, b)) a = branches[a].parent;
    return a;
  }

  /// Of several tiers with one name, the lowest counts.
  void name_tier(const std::string& name, int64_t tier) {
    int64_t& known = tiers_by_name.try_emplace(name, tier).first->second;
    known = std::min(known, tier);
  }

  /// Unless its tier is known, no hard limit allows the top.
  std::vector<Branch> branches = {{"the cluster", std::numeric_limits<int64_t>::max()}};
  std::vector<uint32_t> homes;  ///< By node index: the lowest branch that holds it.
  std::map<std::string, int64_t, std::less<>> tiers_by_name;
  std::vector<std::string> problems;  ///< What was left out, and why.
};

/// Each label is a tier, from 1. Racks of one name under two spines are two racks.
inline Tree tree_of_labels(const Cluster& cluster, const std::vector<std::string>& keys) {
  Tree tree;
  for (size_t i = 0; i < keys.size(); ++i) tree.name_tier(keys[i], static_cast<int64_t>(i) + 1);
  tree.branches[Tree::top].tier = std::ssize(keys) + 1;
  tree.homes.assign(cluster.node_count, Tree::top);
  std::map<std::tuple<uint32_t, int64_t, std::string_view>, uint32_t> known;
  for (uint32_t node = 0; node < cluster.node_count; ++node) {
    uint32_t& home = tree.homes[node];
    for (int64_t tier = std::ssize(keys); tier > 0 && cluster.nodes[node] != nullptr; --tier) {
      const std::string_view value =
          Value(cluster.nodes[node]->labels)[keys[static_cast<size_t>(tier - 1)]].text();
      if (value.empty()) continue;
      const auto [entry, added] = known.try_emplace({home, tier, value});
      if (added)
        entry->second = tree.add(
            {home == Tree::top ? concat(value) : concat(tree.branches[home].name, "/", value), tier, home});
      home = entry->second;
    }
  }
  return tree;
}

}  // namespace scoria
