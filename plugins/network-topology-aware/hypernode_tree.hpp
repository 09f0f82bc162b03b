// The tree that HyperNode objects describe. Every link that is in doubt is left out.
#pragma once

#include <set>
#include <utility>

#include "hypernode.hpp"
#include "tree.hpp"

namespace scoria {

class HyperNodeTree {
 public:
  /// Returns what is wrong with the object itself, if anything.
  std::string observe(std::string_view name, Value object) {
    stale_ = true;
    objects_.erase(std::string(name));
    return object ? objects_.try_emplace(std::string(name), object["spec"]).first->second.problem : "";
  }

  /// Matches only the nodes that have changed, unless a HyperNode has.
  const Tree& refresh(const Cluster& cluster) {
    if (std::exchange(stale_, false)) link_branches();
    tree_.homes.resize(cluster.node_count);
    seen_.resize(cluster.node_count);
    tree_.problems.resize(link_problems_);
    for (uint32_t index = 0; index < cluster.node_count; ++index) {
      const Node* node = cluster.nodes[index];
      if (node == nullptr) continue;
      if (seen_[index].revision != node->revision) house(*node);
      if (!seen_[index].problem.empty()) tree_.problems.push_back(seen_[index].problem);
    }
    return tree_;
  }

  bool empty() const { return objects_.empty(); }

  /// In the tree of the last refresh, for a node whose labels are not known.
  uint32_t home_by_name(std::string_view node) const { return meeting_of(lowest_for(node, {})); }

 private:
  struct Seen {
    uint64_t revision = 0;
    std::string problem;
  };

  const std::string& name_of(uint32_t branch) const { return tree_.branches[branch].name; }

  void link_branches() {
    tree_ = {};
    seen_.clear();
    listed_in_.clear();
    sources_ = {nullptr};
    std::map<std::string_view, uint32_t> by_name;
    int64_t highest = 0;
    for (const auto& [name, object] : objects_) {
      if (!object.problem.empty()) tree_.problems.push_back(concat("HyperNode ", name, ": ", object.problem));
      if (!object.tier) continue;
      const uint32_t branch = by_name[name] = tree_.add({name, *object.tier});
      sources_.push_back(&object);
      highest = std::max<int64_t>(highest, *object.tier);
      if (!object.tier_name.empty()) tree_.name_tier(object.tier_name, *object.tier);
      for (const std::string& node : object.nodes) listed_in_[node].push_back(branch);
    }
    if (!by_name.empty() && by_name.size() == objects_.size()) tree_.branches[Tree::top].tier = highest + 1;
    adopt_children(by_name);
    cut_loops();
    cut_falling_tiers();
    link_problems_ = tree_.problems.size();
  }

  void adopt_children(const std::map<std::string_view, uint32_t>& by_name) {
    std::map<uint32_t, std::set<uint32_t>> parents;
    for (const auto& [name, branch] : by_name) {
      for (const std::string& child : sources_[branch]->children) {
        if (const auto found = by_name.find(child); found != by_name.end())
          parents[found->second].insert(branch);
      }
    }
    for (const auto& [child, claimants] : parents) {
      if (claimants.size() == 1) {
        tree_.branches[child].parent = *claimants.begin();
        continue;
      }
      tree_.problems.push_back(concat("HyperNode ", name_of(child), " has two parents, ",
                                      name_of(*claimants.begin()), " and ", name_of(*claimants.rbegin())));
    }
  }

  void cut_loops() {
    std::vector<uint32_t> reached_from(tree_.branches.size(), Tree::top);
    for (uint32_t start = 1; start < tree_.branches.size(); ++start) {
      uint32_t at = start;
      for (; at != Tree::top && reached_from[at] == Tree::top; at = tree_.branches[at].parent)
        reached_from[at] = start;
      if (reached_from[at] != start) continue;
      tree_.problems.push_back(concat("HyperNode ", name_of(at), " is part of a loop"));
      while (at != Tree::top) at = std::exchange(tree_.branches[at].parent, Tree::top);
    }
  }

  void cut_falling_tiers() {
    for (Tree::Branch& branch : tree_.branches) {
      if (branch.tier <= tree_.branches[branch.parent].tier) continue;
      tree_.problems.push_back(
          concat("HyperNode ", branch.name, " has a higher tier than its parent, ", name_of(branch.parent)));
      branch.parent = Tree::top;
    }
  }

  /// The branches that select the node, less those that hold another of them.
  std::set<uint32_t> lowest_for(std::string_view node, Value labels) const {
    std::vector<uint32_t> selecting;
    if (const auto listed = listed_in_.find(node); listed != listed_in_.end()) selecting = listed->second;
    for (uint32_t branch = 1; branch < sources_.size(); ++branch) {
      if (sources_[branch]->selects(node, labels)) selecting.push_back(branch);
    }
    std::set<uint32_t> lowest;
    for (const uint32_t branch : selecting) {
      const auto below = [&](uint32_t other) { return other != branch && tree_.holds(branch, other); };
      if (std::ranges::none_of(selecting, below)) lowest.insert(branch);
    }
    return lowest;
  }

  /// A node that two unrelated branches select hangs where they meet.
  uint32_t meeting_of(const std::set<uint32_t>& lowest) const {
    uint32_t home = lowest.empty() ? Tree::top : *lowest.begin();
    for (const uint32_t branch : lowest) home = tree_.meet(home, branch);
    return home;
  }

  void house(const Node& node) {
    const std::set<uint32_t> lowest = lowest_for(text(node.name), node.labels);
    tree_.homes[node.index] = meeting_of(lowest);
    seen_[node.index] = {node.revision, lowest.size() < 2 ? ""
                                                          : concat("node ", node.name, " has two parents, ",
                                                                   name_of(*lowest.begin()), " and ",
                                                                   name_of(*lowest.rbegin()))};
  }

  std::map<std::string, HyperNode> objects_;
  bool stale_ = true;

  // These point into the objects, and are made anew once one has changed.
  Tree tree_;
  std::vector<const HyperNode*> sources_;                        ///< By branch.
  std::map<std::string_view, std::vector<uint32_t>> listed_in_;  ///< By node name.
  size_t link_problems_ = 0;                                     ///< The rest are about nodes.
  std::vector<Seen> seen_;                                       ///< By node index.
};

}  // namespace scoria
