// The tree that the nodes' labels describe.
#pragma once

#include "tree.hpp"

namespace scoria {

/// Each label is a tier, from 1. Racks of one name under two spines are two racks.
class LabelTree {
 public:
  explicit LabelTree(std::vector<std::string> keys) : keys_(std::move(keys)) { build(); }

  bool empty() const { return keys_.empty(); }

  /// Most changes of a node leave these labels alone, and then the tree stays as it is.
  const Tree& refresh(const Cluster& cluster) {
    bool moved = seen_.size() != cluster.node_count;
    seen_.resize(cluster.node_count);
    for (uint32_t index = 0; index < cluster.node_count; ++index) {
      const Node* node = cluster.nodes[index];
      Seen& seen = seen_[index];
      if (seen.revision == (node != nullptr ? node->revision : 0)) continue;
      Seen fresh = node != nullptr ? read(*node) : Seen();
      moved |= fresh.values != seen.values;
      seen = std::move(fresh);
    }
    if (moved) build();
    return tree_;
  }

 private:
  struct Seen {
    uint64_t revision = 0;
    std::vector<std::string> values;  ///< By key. None where there is no node.
  };

  Seen read(const Node& node) const {
    Seen seen{node.revision};
    for (const std::string& key : keys_) seen.values.emplace_back(Value(node.labels)[key].text());
    return seen;
  }

  void build() {
    tree_ = {};
    for (size_t i = 0; i < keys_.size(); ++i) tree_.name_tier(keys_[i], static_cast<int64_t>(i) + 1);
    tree_.branches[Tree::top].tier = std::ssize(keys_) + 1;
    std::map<std::tuple<uint32_t, int64_t, std::string_view>, uint32_t> known;
    for (const Seen& seen : seen_) {
      uint32_t home = Tree::top;
      for (int64_t tier = std::ssize(seen.values); tier > 0; --tier) {
        const std::string& value = seen.values[static_cast<size_t>(tier - 1)];
        if (value.empty()) continue;
        const auto [entry, added] = known.try_emplace({home, tier, value});
        if (added)
          entry->second = tree_.add(
              {home == Tree::top ? value : concat(tree_.branches[home].name, "/", value), tier, home});
        home = entry->second;
      }
      tree_.homes.push_back(home);
    }
  }

  std::vector<std::string> keys_;
  std::vector<Seen> seen_;  ///< By node index.
  Tree tree_;
};

}  // namespace scoria
