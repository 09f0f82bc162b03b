// Which branches to offer, and in which order.
#pragma once

#include "fewest_racks.hpp"
#include "limit.hpp"
#include "occupancy.hpp"

namespace scoria {

/// Answers one request. `anchor` is the lowest branch that holds the pods already placed.
class Choice {
 public:
  Choice(const Cluster& cluster, const Tree& tree, const scoria_domain_args& request, const Limit& limit,
         std::optional<uint32_t> anchor, const Occupancy* occupancy = nullptr)
      : cluster_(cluster),
        tree_(tree),
        request_(request),
        limit_(limit),
        anchor_(anchor),
        occupancy_(occupancy) {
    for (const scoria_card_resource& chip : std::span(cluster.card_resources, cluster.card_resource_count)) {
      if (Amounts(request.all)[chip.count].positive()) use_ = Use::Cards;
    }
  }

  /// False if the limit allows no node at all.
  bool offer() {
    gather();
    std::vector<Candidate*> enough;
    std::vector<Candidate*> too_small;
    for (Candidate& candidate : candidates_) {
      if (measure(candidate)) {
        if (worth_trying(candidate)) enough.push_back(&candidate);
      } else if (candidate.widest && request_.evicting == 0) {
        too_small.push_back(&candidate);
      }
    }
    if (request_.evicting == 0) count_racks(enough);
    std::ranges::sort(enough, {}, [this](const Candidate* each) { return rank(*each); });
    for (const Candidate* candidate : enough) {
      hand_over_parts(*candidate);
      hand_over(*candidate);
    }

    // These cannot do, but the host learns from them how near it came.
    std::ranges::sort(too_small, {}, [this](const Candidate* each) {
      return std::tie(each->pressure, branch_of(*each).name);
    });
    too_small.resize(std::min(too_small.size(), near_misses));
    for (const Candidate* candidate : too_small) hand_over(*candidate);
    return !candidates_.empty();
  }

 private:
  static constexpr size_t near_misses = 4;
  static constexpr uint32_t none = std::numeric_limits<uint32_t>::max();

  struct Candidate {
    uint32_t branch;
    std::vector<uint32_t> nodes;
    bool widest = true;    ///< The limit allows nothing above it.
    bool repeats = false;  ///< A lower candidate has the same nodes.
    double pressure =
        0;  ///< What all waiting pods request, as a part of what is free of the scarcest resource.
    bool forks = false;  ///< Its nodes are in more than one rack.
    bool only_card_nodes = true;
    uint16_t idle_branches =
        std::numeric_limits<uint16_t>::max();  ///< The fewest that a pod in it would break into.
    FewestRacks::Cover cover;
  };

  const Tree::Branch& branch_of(const Candidate& candidate) const { return tree_.branches[candidate.branch]; }

  void gather() {
    slots_.assign(tree_.branches.size(), none);
    const uint32_t count = request_.within != nullptr ? request_.within_count : cluster_.node_count;
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t node = request_.within != nullptr ? request_.within[i] : i;
      if (cluster_.nodes[node] != nullptr) add_node(node);
    }
    for (Candidate& candidate : candidates_) {
      const uint32_t above = candidate.branch == Tree::top ? none : slots_[branch_of(candidate).parent];
      if (above == none) continue;
      candidate.widest = false;
      candidates_[above].repeats |= candidates_[above].nodes.size() == candidate.nodes.size();
    }
  }

  void add_node(uint32_t node) {
    uint32_t branch = anchor_ ? tree_.meet(*anchor_, tree_.homes[node]) : tree_.homes[node];
    for (; limit_.allows(tree_.branches[branch]); branch = tree_.branches[branch].parent) {
      if (slots_[branch] == none) {
        slots_[branch] = static_cast<uint32_t>(candidates_.size());
        candidates_.push_back({branch});
      }
      Candidate& candidate = candidates_[slots_[branch]];
      candidate.nodes.push_back(node);
      candidate.forks |= tree_.homes[node] != tree_.homes[candidate.nodes.front()];
      candidate.only_card_nodes &= cluster_.nodes[node]->inventory_count > 0;
      if (occupancy_ != nullptr)
        candidate.idle_branches = std::min(
            candidate.idle_branches, occupancy_->standing(node).idle_branches[static_cast<size_t>(use_)]);
      if (branch == Tree::top) break;
    }
  }

  bool worth_trying(const Candidate& candidate) const {
    // A preference is not worth a victim.
    return request_.evicting != 0 && !limit_.tier ? candidate.widest : !candidate.repeats;
  }

  /// Sets its pressure, and says whether its sums leave the least request a chance.
  bool measure(Candidate& candidate) const {
    bool chance = true;
    for (const auto [resource, wanted] : Amounts(request_.all)) {
      Quantity size;
      Quantity free;
      for (const uint32_t node : candidate.nodes) {
        const Quantity allocatable(cluster_.allocatable[resource][node]);
        size += allocatable;
        free += allocatable.beyond(Quantity(cluster_.used[resource][node]));
      }
      chance &= Amounts(request_.least)[resource] <= (request_.evicting != 0 ? size : free);
      const double pressure = free.positive() ? wanted.fraction_of(free) : std::numeric_limits<double>::max();
      candidate.pressure = std::max(candidate.pressure, pressure);
    }
    return chance;
  }

  void count_racks(std::span<Candidate* const> candidates) const {
    // One pod on its own is in one rack wherever it goes.
    if (!anchor_ && Amounts(request_.all)[SCORIA_PODS] <= Quantity(1)) return;
    std::optional<FewestRacks> fewest;
    for (Candidate* candidate : candidates) {
      if (!candidate->forks) continue;
      if (!fewest) fewest.emplace(cluster_, tree_, request_);
      candidate->cover = fewest->cover(candidate->nodes);
    }
  }

  /// Within a tier: of those with room for all waiting pods the one with the fewest racks for them, then one
  /// that spares the cards which they do not need, then one that is in use, and then the tightest. After
  /// those, the roomiest of the rest.
  std::tuple<int64_t, bool, size_t, bool, uint16_t, double, std::string_view> rank(
      const Candidate& candidate) const {
    const bool holds_all = candidate.pressure <= 1;
    const size_t needed = candidate.forks ? candidate.cover.needed : 1;
    return {branch_of(candidate).tier,
            !holds_all,
            holds_all && needed > 0 ? needed : none,
            holds_all && use_ == Use::Any && candidate.only_card_nodes,
            holds_all ? candidate.idle_branches : uint16_t{0},
            holds_all ? -candidate.pressure : candidate.pressure,
            branch_of(candidate).name};
  }

  /// The fewest racks first. Taints and the like may rule some out, so a few wider sets follow.
  void hand_over_parts(const Candidate& candidate) const {
    const auto& [needed, racks] = candidate.cover;
    if (needed == 0) return;
    const Tree::Branch& branch = branch_of(candidate);
    for (const size_t count : {needed, needed + 1, 2 * needed + 1}) {
      if (count >= racks.size()) return;
      std::vector<bool> taken(tree_.branches.size());
      for (const uint32_t rack : std::span(racks).first(count)) taken[rack] = true;
      std::vector<uint32_t> nodes;
      std::ranges::copy_if(candidate.nodes, std::back_inserter(nodes),
                           [&](uint32_t node) { return taken[tree_.homes[node]]; });
      // Of two equal misses the host reports the one of the higher tier, which should be the whole branch.
      hand_over(concat("part of ", branch.name), branch.tier - 1, nodes);
    }
  }

  void hand_over(const Candidate& candidate) const {
    hand_over(branch_of(candidate).name, branch_of(candidate).tier, candidate.nodes);
  }

  void hand_over(std::string_view name, int64_t tier, std::span<const uint32_t> nodes) const {
    const scoria_domain domain{
        SCORIA_SIZE_THROUGH(scoria_domain, node_count),
        static_cast<int32_t>(std::min<int64_t>(tier, std::numeric_limits<int32_t>::max())), to_abi(name),
        nodes.data(), nodes.size()};
    request_.offer(request_.sink, &domain);
  }

  const Cluster& cluster_;
  const Tree& tree_;
  const scoria_domain_args& request_;
  const Limit& limit_;
  std::optional<uint32_t> anchor_;
  const Occupancy* occupancy_;  ///< It is null for a tree other than the network's.
  Use use_ = Use::Any;
  std::vector<Candidate> candidates_;
  std::vector<uint32_t> slots_;  ///< By branch: its place among the candidates.
};

}  // namespace scoria
