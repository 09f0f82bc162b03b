// Finding cards for a pod on one node. Both `fit` and `propose` go through here, so they agree.
#pragma once

#include "scoria/kit/device/backtracker.hpp"

namespace scoria::device {

/// Keeps its buffers from one node to the next.
class Walk {
 public:
  /// What becomes of cards that are as large and as full as one that has led a proposal.
  enum class Twins : uint8_t { Keep, Skip };

  explicit Walk(const Chip& chip) : chip_(chip), backtracker_(chip) {}

  /// Calls `found(grants)` for up to `limit` ways to serve the pod, the policy's choice first.
  /// Returns Fits if there is any.
  template <typename Found>
  Verdict search(const Trial& start, uint32_t limit, const Found& found, Twins twins = Twins::Keep) {
    const std::vector<Demand>& demands = start.request.demands;
    const Demand& first = demands.front();
    stuck_ = &first;
    Verdict verdict = collect(start, first, leading_);
    if (verdict != Verdict::Fits) return verdict;

    // Each round gives up the best card that the first container got, which may leave it to a later one.
    for (uint32_t made = 0; made < limit && std::ssize(leading_) >= first.count;) {
      offers_ = leading_;
      if (const Verdict chosen = choose(start, first); chosen != Verdict::Fits) {
        verdict = made > 0 ? Verdict::Fits : chosen;
        break;
      }
      const Offer lead = offers_.front();
      give_up(lead.grant);
      const Verdict rest = serve_all(start);
      if (rest == Verdict::Fits) {
        found(std::span<const Grant>(grants_));
        ++made;
        if (twins == Twins::Skip) give_up_twins(start, lead);
      }
      verdict = made > 0 ? Verdict::Fits : rest;
      if (is_incurable(rest)) break;
    }
    if (demands.size() == 1 || !is_crowding(verdict)) return verdict;

    // An earlier container may have taken the only room that a later one fits.
    const Backtracker::Outcome outcome = backtracker_.search(start);
    if (outcome == Backtracker::Outcome::Impossible) return verdict;
    if (outcome == Backtracker::Outcome::OutOfBudget) return Verdict::OutOfBudget;
    found(backtracker_.grants());
    return Verdict::Fits;
  }

  /// The demand that the last search could not serve.
  const Demand& stuck() const { return *stuck_; }

 private:
  /// The cards' offers, in policy order.
  Verdict collect(const Trial& trial, const Demand& demand, std::vector<Offer>& offers) const {
    offers.clear();
    Verdict nearest = Verdict::Fits;
    int32_t suitable = 0;
    for (uint32_t i = 0; i < trial.cards.size(); ++i) {
      const Verdict verdict = add_offers(trial, demand, i, offers);
      nearest = std::max(nearest, verdict);
      suitable += is_incurable(verdict) ? 0 : 1;
    }
    if (std::ssize(offers) < demand.count) {
      const bool too_few = suitable > 0 && suitable < demand.count && !trial.board.carves_partitions;
      return too_few || (suitable > 0 && !is_crowding(nearest)) ? Verdict::TooFew : nearest;
    }
    const auto better = [](const Offer& a, const Offer& b) { return goes_before(a, b); };
    // Idle cards are all alike, so they often arrive in order.
    if (!std::is_sorted(offers.begin(), offers.end(), better))
      std::sort(offers.begin(), offers.end(), better);
    return Verdict::Fits;
  }

  Verdict add_offers(const Trial& trial, const Demand& demand, uint32_t index,
                     std::vector<Offer>& offers) const {
    Usage card = trial.cards[index];
    for (int32_t made = 0; made < demand.count; ++made) {
      Offer offer;
      const Verdict verdict = make_offer(chip_, trial, demand, index, card, offer);
      if (verdict != Verdict::Fits) return verdict;
      offer.rank =
          trial.request.policies.card.rank(trial.board.cards[index], trial.cards[index], offer.grant);
      offers.push_back(offer);
      if (!trial.board.carves_partitions || offer.grant.partitions == 0) break;
      occupy(card, offer.grant);
    }
    return Verdict::Fits;
  }

  /// Leaves the demand's cards at the front of the offers.
  Verdict choose(const Trial& trial, const Demand& demand) {
    std::span<Offer> offers = offers_;
    if (trial.request.one_numa_node && demand.count > 1) offers = within_one_numa_node(trial, demand);
    if (offers.empty()) return Verdict::NoNumaNode;
    return chip_.choose(trial, demand, offers) || demand.count == 1 ? Verdict::Fits : Verdict::Unconnected;
  }

  /// The offers of the best card's NUMA node, among those nodes that have enough.
  std::span<Offer> within_one_numa_node(const Trial& trial, const Demand& demand) {
    for (const Offer& best : offers_) {
      const int32_t numa = trial.card_of(best.grant).numa;
      const auto beside = [&](const Offer& offer) { return trial.card_of(offer.grant).numa == numa; };
      if (std::count_if(offers_.begin(), offers_.end(), beside) < demand.count) continue;
      return std::span(offers_).first(bring_forward(offers_, beside));
    }
    return {};
  }

  void give_up(const Grant& grant) {
    auto at = leading_.begin();
    while (at->grant.card != grant.card || at->grant.partitions != grant.partitions) ++at;
    leading_.erase(at);
  }

  /// Cards that the backend itself would rather not use go too: they are no matter of taste.
  void give_up_twins(const Trial& trial, const Offer& lead) {
    const Usage& led = trial.cards[lead.grant.card];
    std::erase_if(leading_, [&](const Offer& offer) {
      const Usage& card = trial.cards[offer.grant.card];
      const bool as_large = card.slots == led.slots && card.memory == led.memory && card.cores == led.cores;
      const bool as_full = card.used_slots == led.used_slots && card.used_memory == led.used_memory &&
                           card.used_cores == led.used_cores;
      return (as_large && as_full) || offer.reluctance > lead.reluctance;
    });
  }

  /// Takes the first container's chosen cards, then finds the others theirs.
  Verdict serve_all(const Trial& start) {
    const std::span<const Demand> demands = start.request.demands;
    cards_.assign(start.cards.begin(), start.cards.end());
    grants_.clear();
    take(start.board, demands.front());
    for (const Demand& demand : demands.subspan(1)) {
      const Trial trial{start.request, start.board, cards_, grants_};
      stuck_ = &demand;
      Verdict verdict = collect(trial, demand, offers_);
      if (verdict == Verdict::Fits) verdict = choose(trial, demand);
      if (verdict != Verdict::Fits) return verdict;
      take(start.board, demand);
    }
    return Verdict::Fits;
  }

  void take(const Board& board, const Demand& demand) {
    for (const Offer& offer : std::span(offers_).first(static_cast<size_t>(demand.count))) {
      hold(board, demand, grants_.emplace_back(offer.grant), cards_[offer.grant.card]);
    }
  }

  const Chip& chip_;
  const Demand* stuck_ = nullptr;
  std::vector<Offer> leading_;  ///< What is left of the first container's offers.
  std::vector<Offer> offers_;
  std::vector<Usage> cards_;
  std::vector<Grant> grants_;
  Backtracker backtracker_;
};

}  // namespace scoria::device
