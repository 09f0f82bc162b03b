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

}  // namespace scoria
