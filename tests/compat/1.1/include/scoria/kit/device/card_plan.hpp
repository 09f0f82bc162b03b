// Cards for some of a pod's containers, picked in any order and checked in the containers' own.
#pragma once

#include "scoria/kit/device/card_rules.hpp"

namespace scoria::device {

/// A backend's rules may look at the earlier containers, and init containers pass their room on. So a plan
/// is only as good as a replay of it from the first container shows.
class CardPlan {
 public:
  explicit CardPlan(const Chip& chip) : chip_(chip) {}

  void reset(const Trial& start) {
    picks_.clear();
    grants_.clear();
    cards_.assign(start.cards.begin(), start.cards.end());
  }

  size_t size() const { return picks_.size(); }
  /// What the last replay gave, in order of container.
  std::span<const Grant> grants() const { return grants_; }

  void add(const Demand& demand, const Grant& grant) {
    picks_.insert(end_of(demand), {&demand, grant.card, grant.partitions});
  }
  /// Takes back the demand's latest pick.
  void remove(const Demand& demand) { picks_.erase(std::prev(end_of(demand))); }

  /// Whether every rule holds. Links are costly to check, so only those of `latest` are, or all without it.
  bool replay(const Trial& start, const Demand* latest) {
    for (const Grant& grant : grants_) cards_[grant.card] = start.cards[grant.card];
    grants_.clear();
    for (auto first = picks_.begin(); first != picks_.end();) {
      const Demand& demand = *first->demand;
      const auto last = end_of(demand);
      const Trial trial{start.request, start.board, cards_, grants_};
      if (!collect(trial, {first, last})) return false;
      const bool asks = std::ssize(offers_) == demand.count && (latest == nullptr || latest == &demand);
      if (asks && demand.count > 1 && !chip_.choose(trial, demand, offers_)) return false;
      for (const Offer& offer : offers_)
        hold(start.board, demand, grants_.emplace_back(offer.grant), cards_[offer.grant.card]);
      first = last;
    }
    return true;
  }

 private:
  struct Pick {
    const Demand* demand;
    uint32_t card;
    uint64_t partitions;
  };

  std::vector<Pick>::iterator end_of(const Demand& demand) {
    return std::partition_point(picks_.begin(), picks_.end(),
                                [&demand](const Pick& pick) { return pick.demand <= &demand; });
  }

  /// The offers for one container's picks.
  bool collect(const Trial& trial, std::span<const Pick> picks) {
    offers_.clear();
    for (const Pick& pick : picks) {
      const std::vector<Card>& cards = trial.board.cards;
      if (trial.request.one_numa_node && cards[pick.card].numa != cards[picks.front().card].numa)
        return false;
      Usage card = trial.cards[pick.card];
      for (const Offer& earlier : offers_) {
        if (earlier.grant.card == pick.card) occupy(card, earlier.grant);
      }
      // The backend places a partition itself, so it is left no other place.
      if (trial.board.carves_partitions && pick.partitions != 0) card.used_partitions |= ~pick.partitions;
      if (make_offer(chip_, trial, *pick.demand, pick.card, card, offers_.emplace_back()) != Verdict::Fits)
        return false;
    }
    return true;
  }

  const Chip& chip_;
  std::vector<Pick> picks_;  ///< In order of container.
  std::vector<Offer> offers_;
  std::vector<Usage> cards_;
  std::vector<Grant> grants_;
};

}  // namespace scoria::device
