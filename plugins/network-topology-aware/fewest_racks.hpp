// The fewest racks of a branch that should hold a job.
#pragma once

#include <set>

#include "tree.hpp"

namespace scoria {

/// A rack is the lowest branch that holds a node. This goes by amounts alone, and the host has the last word.
class FewestRacks {
 public:
  struct Cover {
    size_t needed = 0;            ///< How many racks should do, or 0 if all of them would not.
    std::vector<uint32_t> racks;  ///< All that have any room, in the order in which to take them.
  };

  FewestRacks(const Cluster& cluster, const Tree& tree, const scoria_domain_args& request)
      : cluster_(cluster), tree_(tree), all_(request.all) {
    for (const Pod* pod : pods_of(*request.job)) {
      if (pod->terminating != 0) continue;
      if (request.subgroup != SCORIA_NO_SUBGROUP && pod->subgroup != request.subgroup) continue;
      if (pod->node != nullptr) {
        if (pod->node->object != nullptr) held_.insert(tree.homes[pod->node->index]);
      } else if (Value(pod->spec)["nodeName"].text().empty()) {
        add_waiting(pod->request);
      }
    }
    for (const Kind& kind : kinds_) wanted_.push_back(kind.pods);
    for (const Amount amount : all_) wanted_.push_back(static_cast<double>(amount.quantity.units()));
  }

  /// Racks that have pods of the job come first. Then the roomiest do, but the last is the tightest that
  /// suffices.
  Cover cover(std::span<const uint32_t> nodes) const {
    std::vector<Rack> racks = measure(nodes);
    Room missing = wanted_;
    const auto completes = [&missing](const Rack& rack) {
      return std::ranges::equal(rack.room, missing, std::greater_equal());
    };
    Cover cover;
    for (auto next = racks.begin(); next != racks.end(); ++next) {
      if (cover.needed == 0 && !next->held) {
        auto tightest = next;
        for (auto other = next; other != racks.end(); ++other) {
          if (completes(*other) && (!completes(*tightest) || other->share < tightest->share))
            tightest = other;
        }
        std::rotate(next, tightest, std::next(tightest));
      }
      cover.racks.push_back(next->branch);
      if (cover.needed == 0 && completes(*next)) cover.needed = cover.racks.size();
      for (size_t i = 0; i < missing.size(); ++i) missing[i] -= next->room[i];
    }
    return cover;
  }

 private:
  /// Further kinds of pods count only in the sums.
  static constexpr size_t most_kinds = 4;

  /// Waiting pods with one request.
  struct Kind {
    Amounts request;
    bool whole_cards;
    double pods;
  };

  /// How many pods of each kind fit, and then what is free of each resource.
  using Room = std::vector<double>;

  struct Rack {
    uint32_t branch = 0;
    Room room;
    bool held = false;
    double share = 0;  ///< How much of the job it holds.
  };

  void add_waiting(Amounts request) {
    const auto known =
        std::ranges::find_if(kinds_, [&](const Kind& kind) { return kind.request == request; });
    if (known != kinds_.end()) {
      ++known->pods;
    } else if (kinds_.size() < most_kinds) {
      // The host leaves the memory and cores of cards out of the sums.
      const bool whole =
          std::ranges::all_of(request, [&](Amount each) { return all_.find(each.resource).has_value(); });
      kinds_.push_back({request, whole, 1});
    }
  }

  std::vector<Rack> measure(std::span<const uint32_t> nodes) const {
    std::vector<Rack> racks(tree_.branches.size());
    for (const uint32_t node : nodes) {
      const Node& seen = *cluster_.nodes[node];
      if (seen.ready == 0 || Value(seen.spec)["unschedulable"].boolean() == true) continue;
      Rack& rack = racks[tree_.homes[node]];
      rack.branch = tree_.homes[node];
      rack.room.resize(wanted_.size());
      size_t at = 0;
      for (const Kind& kind : kinds_) rack.room[at++] += static_cast<double>(pods_that_fit(kind, seen));
      for (const Amount amount : all_) rack.room[at++] += static_cast<double>(free_on(node, amount.resource));
    }
    std::erase_if(racks, [this](const Rack& rack) {
      return rack.room.empty() ||
             std::ranges::count(std::span(rack.room).first(kinds_.size()), 0) == std::ssize(kinds_);
    });
    for (Rack& rack : racks) {
      rack.held = held_.contains(rack.branch);
      rack.share = std::numeric_limits<double>::max();
      for (size_t i = 0; i < wanted_.size(); ++i) {
        if (wanted_[i] > 0) rack.share = std::min(rack.share, rack.room[i] / wanted_[i]);
      }
    }
    std::ranges::sort(racks, {}, [this](const Rack& rack) {
      return std::tuple(!rack.held, -rack.share, tree_.branches[rack.branch].parent, rack.branch);
    });
    return racks;
  }

  int64_t free_on(uint32_t node, Resource resource) const {
    return Quantity(cluster_.allocatable[resource][node])
        .beyond(Quantity(cluster_.used[resource][node]))
        .units();
  }

  int64_t pods_that_fit(const Kind& kind, const Node& node) const {
    int64_t pods = std::numeric_limits<int32_t>::max();
    for (const auto [resource, wanted] : kind.request) {
      if (!wanted.positive() || !all_.find(resource)) continue;
      int64_t free = free_on(node.index, resource);
      // A node that shares its cards lists their slots, which are many more.
      for (const scoria_inventory* inventory : inventories_of(node)) {
        if (!kind.whole_cards || inventory->count_resource != resource || inventory->card_count == 0)
          continue;
        free = std::ranges::count_if(
            std::span(inventory->cards, inventory->card_count),
            [](const scoria_card& card) { return card.healthy != 0 && card.used_slots == 0; });
      }
      pods = std::min(pods, free / wanted.units());
    }
    return pods;
  }

  const Cluster& cluster_;
  const Tree& tree_;
  Amounts all_;
  std::vector<Kind> kinds_;
  std::set<uint32_t> held_;  ///< The racks of the pods that are placed.
  Room wanted_;
};

}  // namespace scoria
