// Which branches to offer, and in which order.
#pragma once

#include "limit.hpp"

namespace scoria {

/// Answers one request. `anchor` is the lowest branch that holds the pods already placed.
class Choice {
 public:
  Choice(const Cluster& cluster, const Tree& tree, const scoria_domain_args& request, const Limit& limit,
         std::optional<uint32_t> anchor)
      : cluster_(cluster), tree_(tree), request_(request), limit_(limit), anchor_(anchor) {}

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
    std::ranges::sort(enough, {}, [this](const Candidate* each) { return rank(*each); });
    for (const Candidate* candidate : enough) hand_over(*candidate);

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
      candidates_[slots_[branch]].nodes.push_back(node);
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

  /// Within a tier: the tightest of those with room for all waiting pods, and then the roomiest of the rest.
  std::tuple<int64_t, bool, double, std::string_view> rank(const Candidate& candidate) const {
    const bool holds_all = candidate.pressure <= 1;
    return {branch_of(candidate).tier, !holds_all, holds_all ? -candidate.pressure : candidate.pressure,
            branch_of(candidate).name};
  }

  void hand_over(const Candidate& candidate) const {
    const Tree::Branch& branch = branch_of(candidate);
    const scoria_domain domain{
        SCORIA_SIZE_THROUGH(scoria_domain, node_count),
        static_cast<int32_t>(std::min<int64_t>(branch.tier, std::numeric_limits<int32_t>::max())),
        to_abi(branch.name), candidate.nodes.data(), candidate.nodes.size()};
    request_.offer(request_.sink, &domain);
  }

  const Cluster& cluster_;
  const Tree& tree_;
  const scoria_domain_args& request_;
  const Limit& limit_;
  std::optional<uint32_t> anchor_;
  std::vector<Candidate> candidates_;
  std::vector<uint32_t> slots_;  ///< By branch: its place among the candidates.
};

}  // namespace scoria
