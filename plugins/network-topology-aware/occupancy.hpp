// Which branches are in use, and so what each node is worth to a pod that could go anywhere.
#pragma once

#include <array>
#include <bitset>
#include <functional>
#include <utility>

#include "scoria/kit/card_resources.hpp"
#include "tree.hpp"

namespace scoria {

/// A rack with only pods without cards is still whole for a job that wants its cards.
enum class Use : uint8_t { Any, Cards };

/// The host caches scores, so this tells it of each node whose standing changes. Trial placements do not
/// count, since each would cost a pass over a rack.
class Occupancy {
 public:
  struct Standing {
    std::array<uint16_t, 2> idle_branches{};  ///< By Use: how many a pod on this node would break into.
    float place = 0;                          ///< From 1 for the tree's first rack down to 0 for its top.

    bool operator==(const Standing&) const = default;
  };

  /// Gives the branch of a node that has pods and no object.
  using HomeByName = std::function<uint32_t(std::string_view)>;

  Occupancy(Host host, HomeByName home_by_name) : host_(host), home_by_name_(std::move(home_by_name)) {}

  const Standing& standing(uint32_t node) const { return standings_[node]; }
  /// Whether the host may have scores that came from here.
  bool published() const { return !parents_.empty(); }

  /// The host has dropped all its scores.
  void withdraw() {
    parents_.clear();
    standings_.clear();
  }

  /// These two return whether the node's use has changed. If so and it is published, call publish().
  bool add(const Pod& pod, const Node& node) {
    const Uses before = uses_on(node.index);
    return !before.all() && set(node, before | uses_of(pod));
  }
  bool remove(const Pod& pod, const Node& node) {
    const Uses before = uses_on(node.index);
    Uses left;
    for (const Pod* other : pods_on(node)) {
      if (left == before) break;
      if (other != &pod) left |= uses_of(*other) & before;
    }
    return set(node, left);
  }

  /// Costs as much as the branches that have come into use or gone out of it.
  void publish(const Tree& tree, const Node& node) {
    if (node.object == nullptr) return recount(tree);
    Tenancy& tenancy = tenancies_[node.index];
    const uint32_t flipped = count(tenancy, homes_[node.index]);
    if (flipped == Tree::top) return;
    for (const uint32_t member : members_[flipped]) revise(member);
  }

  /// Takes up changes of the nodes and of the tree.
  void follow(const Tree& tree) {
    const bool same =
        tree.homes == homes_ && std::ranges::equal(tree.branches, parents_, {}, &Tree::Branch::parent);
    const bool any_absent =
        has_absent_ || std::ranges::any_of(tenancies_, [&](const Tenancy& each) { return is_absent(each); });
    if (!same || any_absent) recount(tree);
  }

 private:
  using Uses = std::bitset<2>;

  struct Tenancy {
    Uses uses;
    Uses counted;  ///< What the branches' counts include.
    uint32_t node = 0;
    std::string name;
  };

  /// Daemons and the system's own pods are everywhere, and say nothing of a rack.
  Uses uses_of(const Pod& pod) const {
    if (wants_cards(host_, pod)) return Uses().set();
    if (pod.job == nullptr) return {};
    for (const Value owner : Value(pod.object)["metadata"]["ownerReferences"]) {
      if (owner["kind"].text() == "DaemonSet") return {};
    }
    return Uses().set(static_cast<size_t>(Use::Any));
  }

  Uses uses_on(uint32_t node) const { return node < tenancies_.size() ? tenancies_[node].uses : Uses(); }
  bool is_absent(const Tenancy& tenancy) const {
    return tenancy.uses.any() && host_.cluster().nodes[tenancy.node] == nullptr;
  }

  bool set(const Node& node, Uses uses) {
    if (uses == uses_on(node.index)) return false;
    if (node.index >= tenancies_.size()) tenancies_.resize(node.index + 1);
    Tenancy& tenancy = tenancies_[node.index];
    tenancy.uses = uses;
    tenancy.node = node.index;
    tenancy.name = text(node.name);
    return true;
  }

  /// Returns the highest branch that has come into use or gone out of it, or else the top.
  uint32_t count(Tenancy& tenancy, uint32_t home) {
    uint32_t flipped = Tree::top;
    for (uint32_t branch = home; branch != Tree::top; branch = parents_[branch]) {
      for (size_t use = 0; use < tenancy.uses.size(); ++use) {
        int32_t& busy = busy_nodes_[branch][use];
        const bool was_idle = busy == 0;
        busy += (tenancy.uses[use] ? 1 : 0) - (tenancy.counted[use] ? 1 : 0);
        if (was_idle != (busy == 0)) flipped = branch;
      }
    }
    tenancy.counted = tenancy.uses;
    return flipped;
  }

  void recount(const Tree& tree) {
    homes_ = tree.homes;
    parents_.clear();
    for (const Tree::Branch& branch : tree.branches) parents_.push_back(branch.parent);
    number_branches();
    members_.assign(parents_.size(), {});
    for (uint32_t node = 0; node < homes_.size(); ++node) {
      for (uint32_t branch = homes_[node]; branch != Tree::top; branch = parents_[branch])
        members_[branch].push_back(node);
    }
    busy_nodes_.assign(parents_.size(), {});
    has_absent_ = false;
    for (Tenancy& tenancy : tenancies_) {
      tenancy.counted.reset();
      if (tenancy.uses.none()) continue;
      has_absent_ |= is_absent(tenancy);
      count(tenancy, is_absent(tenancy) ? home_by_name_(tenancy.name) : homes_[tenancy.node]);
    }
    for (uint32_t node = 0; node < standings_.size(); ++node) revise(node);
    while (standings_.size() < homes_.size()) standings_.push_back(standing_in(homes_[standings_.size()]));
  }

  /// Each branch comes right after those below it, so the racks of one spine are side by side.
  void number_branches() {
    std::vector<std::vector<uint32_t>> children(parents_.size());
    for (uint32_t branch = 1; branch < parents_.size(); ++branch)
      children[parents_[branch]].push_back(branch);
    places_.resize(parents_.size());
    std::vector<uint32_t> ahead = {Tree::top};
    for (size_t later = 0; !ahead.empty(); ++later) {
      const uint32_t branch = ahead.back();
      ahead.pop_back();
      places_[branch] = static_cast<float>(later) / static_cast<float>(parents_.size());
      ahead.insert(ahead.end(), children[branch].begin(), children[branch].end());
    }
  }

  Standing standing_in(uint32_t home) const {
    Standing standing{.place = places_[home]};
    for (uint32_t branch = home; branch != Tree::top; branch = parents_[branch]) {
      for (size_t use = 0; use < standing.idle_branches.size(); ++use) {
        if (busy_nodes_[branch][use] == 0) ++standing.idle_branches[use];
      }
    }
    return standing;
  }

  void revise(uint32_t node) {
    const Standing fresh = standing_in(homes_[node]);
    if (std::exchange(standings_[node], fresh) != fresh) host_.score_again(node);
  }

  Host host_;
  HomeByName home_by_name_;
  bool has_absent_ = false;  ///< Some node was counted by its name.

  // These go by node index.
  std::vector<Tenancy> tenancies_;
  std::vector<uint32_t> homes_;
  std::vector<Standing> standings_;

  // These go by branch.
  std::vector<uint32_t> parents_;
  std::vector<float> places_;
  std::vector<std::vector<uint32_t>> members_;
  std::vector<std::array<int32_t, 2>> busy_nodes_;
};

}  // namespace scoria
