// The search for a pod of several containers that the greedy walk could not serve.
#pragma once

#include <tuple>

#include "scoria/kit/device/card_plan.hpp"
#include "scoria/kit/device/subset_sums.hpp"

namespace scoria::device {

/// Depth first, with the largest container first and each container's cards in policy order.
class Backtracker {
 public:
  enum class Outcome : uint8_t { Found, Impossible, OutOfBudget };

  /// A step is one look at one card. The budget is for one node, where it comes to a few milliseconds.
  static constexpr int64_t budget = 100'000;

  explicit Backtracker(const Chip& chip) : chip_(chip), plan_(chip) {}

  Outcome search(const Trial& start) {
    steps_left_ = budget;
    load_.assign(start.cards.begin(), start.cards.end());
    picks_on_.assign(start.cards.size(), 0);
    if (!list_options(start)) return steps_left_ > 0 ? Outcome::Impossible : Outcome::OutOfBudget;
    order_levels();
    if (!sums_suffice(levels_.front())) return Outcome::Impossible;
    // Many nodes are alike, and a failure is the costly outcome. A container with several cards may care
    // which.
    const bool remembers = !start.request.has_several_cards_in_a_container();
    std::unordered_map<size_t, bool>& failures = start.request.failed_searches;
    const size_t state = hash_of_state(start);
    if (const auto known = failures.find(state); known != failures.end())
      return known->second ? Outcome::OutOfBudget : Outcome::Impossible;
    list_fills(start);
    find_twins(start);
    plan_.reset(start);
    if (extend(start, 0, 0, 0)) return Outcome::Found;
    if (failures.size() >= most_remembered) failures.clear();
    if (remembers) failures.emplace(state, steps_left_ <= 0);
    return steps_left_ > 0 ? Outcome::Impossible : Outcome::OutOfBudget;
  }

  /// What the last search found, in order of container.
  std::span<const Grant> grants() const { return plan_.grants(); }

 private:
  static constexpr int64_t no_amount = std::numeric_limits<int32_t>::max();

  static constexpr size_t most_remembered = 1024;

  /// One container.
  struct Level {
    const Demand* demand = nullptr;
    size_t first = 0;  ///< Its options are those from here to `last`.
    size_t last = 0;
    Sums least{no_amount, no_amount, no_amount};  ///< What any of its options takes.
    double size = 0;
    bool like_previous = false;
    size_t opening = 0;  ///< The first option that it has picked.

    // These cover this level and the later ones, less init containers.
    Sums needed;
    int64_t grants = 0;
    Sums smallest{no_amount, no_amount, no_amount};
    std::optional<SubsetSums> fills;  ///< The amounts of memory that they could take of one card.
  };

  static Sums lower(const Sums& a, const Sums& b) {
    return {std::min(a.slots, b.slots), std::min(a.memory, b.memory), std::min(a.cores, b.cores)};
  }
  static bool covers(const Sums& room, const Sums& need) {
    return room.slots >= need.slots && room.memory >= need.memory && room.cores >= need.cores;
  }

  static int64_t copies_within(const Sums& room, const Sums& each) {
    const auto copies = [](int64_t free, int64_t need) { return need > 0 ? free / need : no_amount; };
    return std::min(
        {copies(room.slots, each.slots), copies(room.memory, each.memory), copies(room.cores, each.cores)});
  }

  /// Every card and placement that each container could have if it were alone. False if one has too few.
  bool list_options(const Trial& start) {
    options_.clear();
    levels_.clear();
    serves_.assign(start.cards.size(), 0);
    for (const Demand& demand : start.request.demands) {
      Level& level = levels_.emplace_back(Level{.demand = &demand, .first = options_.size()});
      for (uint32_t card = 0; card < start.cards.size(); ++card) add_options(start, level, card);
      level.last = options_.size();
      if (steps_left_ <= 0 || level.last - level.first < static_cast<size_t>(demand.count)) return false;
    }
    return true;
  }

  void add_options(const Trial& start, Level& level, uint32_t index) {
    Usage card = start.cards[index];
    for (Offer offer; --steps_left_ > 0;) {
      if (make_offer(chip_, start, *level.demand, index, card, offer) != Verdict::Fits) return;
      const Grant& grant = offer.grant;
      offer.rank = start.request.policies.card.rank(start.board.cards[index], start.cards[index], grant);
      const auto own = options_.begin() + static_cast<std::ptrdiff_t>(level.first);
      options_.insert(std::upper_bound(own, options_.end(), offer, goes_before), offer);
      serves_[index] |= uint64_t{1} << (levels_.size() - 1) % 64;
      level.least = lower(level.least, {grant.slots, grant.memory, grant.cores});
      level.size = std::max(level.size, fullness({0, grant.memory, grant.cores}, size_of(card), {0, 1, 1}));
      if (!start.board.carves_partitions || grant.partitions == 0) return;
      card.used_partitions |= grant.partitions;
    }
  }

  void order_levels() {
    // Where the first container's cards bind the others, a plan without it says nothing.
    if (chip_.model().serves.different_cards) {
      std::sort(levels_.begin(), levels_.end(), [](const Level& a, const Level& b) {
        return std::tuple(a.demand->transient, b.size, a.demand) <
               std::tuple(b.demand->transient, a.size, b.demand);
      });
      for (size_t i = 1; i < levels_.size(); ++i)
        levels_[i].like_previous = can_swap(*levels_[i - 1].demand, *levels_[i].demand);
    }
    Level after;
    for (size_t depth = levels_.size(); depth-- > 0;) {
      Level& level = levels_[depth];
      if (!level.demand->transient) {
        const int64_t count = level.demand->count;
        after.needed.add({level.least.slots * count, level.least.memory * count, level.least.cores * count});
        after.grants += count;
        after.smallest = lower(after.smallest, level.least);
      }
      level.needed = after.needed;
      level.grants = after.grants;
      level.smallest = after.smallest;
    }
  }

  void list_fills(const Trial& start) {
    int64_t roomiest = 0;
    for (const Usage& card : start.cards)
      roomiest = std::max<int64_t>(roomiest, card.memory - card.used_memory);
    SubsetSums fills;
    for (size_t depth = levels_.size(); depth-- > 0;) {
      Level& level = levels_[depth];
      const int32_t on_one_card = start.board.carves_partitions ? level.demand->count : 1;
      for (int32_t i = 0; i < on_one_card && !level.demand->transient; ++i) {
        fills.add(level.least.memory, roomiest);
        steps_left_ -= static_cast<int64_t>(fills.size());
      }
      level.fills = fills;
    }
  }

  /// Whether two containers could trade their cards in any plan. It matters on which side of an init
  /// container they are, and for those without cores on which side of one that could use the cores up.
  static bool can_swap(const Demand& a, const Demand& b) {
    const auto wish = [](const Demand& demand) {
      return std::tie(demand.count, demand.memory, demand.percent, demand.cores, demand.shares_time,
                      demand.variant);
    };
    const auto divides = [&a](const Demand& other) {
      return other.transient || (a.cores == 0 && other.cores > 0);
    };
    return &a < &b && wish(a) == wish(b) && std::none_of(&a, &b + 1, divides);
  }

  size_t hash_of_state(const Trial& start) const {
    std::string state;
    const auto add = [&state](const auto&... parts) { ((state += concat(parts, ',')), ...); };
    for (size_t i = 0; i < start.cards.size(); ++i) {
      const Usage& card = start.cards[i];
      const Card& spec = start.board.cards[i];
      add(card.slots, card.memory, card.cores, card.used_slots, card.used_memory, card.used_cores,
          card.used_partitions, serves_[i], spec.group, spec.mode, spec.model);
    }
    add(options_.size());
    return std::hash<std::string>()(state);
  }

  /// Gives each card the first one that is just like it. A container with several cards may care which.
  void find_twins(const Trial& start) {
    const auto state = [&](uint32_t index) {
      const Usage& card = start.cards[index];
      const Card& spec = start.board.cards[index];
      return std::tie(card.slots, card.memory, card.cores, card.used_slots, card.used_memory, card.used_cores,
                      card.used_partitions, serves_[index], spec.group, spec.mode, spec.model);
    };
    const bool anywhere = !start.request.has_several_cards_in_a_container();
    twins_.resize(start.cards.size());
    for (uint32_t card = 0; card < twins_.size(); ++card) {
      twins_[card] = anywhere ? 0 : card;
      while (state(twins_[card]) != state(card)) ++twins_[card];
    }
  }

  /// Room on a card that no set of the remaining containers could fill is lost, and does not count.
  bool sums_suffice(const Level& level) {
    Sums room;
    int64_t places = 0;
    for (size_t i = 0; i < load_.size(); ++i) {
      const Usage& card = load_[i];
      const Sums free{card.slots - card.used_slots, card.memory - card.used_memory,
                      card.cores - card.used_cores};
      if (serves_[i] == 0 || !covers(free, level.smallest)) continue;
      room.add({free.slots, level.fills ? level.fills->most_within(free.memory) : free.memory, free.cores});
      places += copies_within(free, level.smallest);
    }
    steps_left_ -= std::ssize(load_);
    return covers(room, level.needed) && places >= level.grants;
  }

  /// Completes a plan in which the level at `depth` has `picked` cards, the next from option `from` on.
  bool extend(const Trial& start, size_t depth, int32_t picked, size_t from) {
    Level& level = levels_[depth];
    if (picked == level.demand->count) return next_level(start, depth + 1);
    const auto missing = static_cast<size_t>(level.demand->count - picked);
    for (size_t option = level.first + from; option + missing <= level.last && --steps_left_ > 0; ++option) {
      const Grant& grant = options_[option].grant;
      if (!has_room(start, *level.demand, grant) || repeats(level.first + from, option)) continue;
      if (picked == 0) level.opening = option - level.first;

      const Usage before = load_[grant.card];
      hold(start.board, *level.demand, grant, load_[grant.card]);
      ++picks_on_[grant.card];
      plan_.add(*level.demand, grant);
      steps_left_ -= static_cast<int64_t>(plan_.size());
      if (plan_.replay(start, level.demand) && extend(start, depth, picked + 1, option - level.first + 1))
        return true;
      plan_.remove(*level.demand);
      --picks_on_[grant.card];
      load_[grant.card] = before;
    }
    return false;
  }

  bool next_level(const Trial& start, size_t depth) {
    if (depth == levels_.size()) return plan_.replay(start, nullptr);
    const Level& level = levels_[depth];
    // Alike containers take their cards in order, since any other order gives the same plans again.
    return sums_suffice(level) &&
           extend(start, depth, 0, level.like_previous ? levels_[depth - 1].opening : 0);
  }

  /// This saves most replays. Only a replay knows what an init container meets on its card.
  bool has_room(const Trial& start, const Demand& demand, Grant grant) const {
    if (!start.board.carves_partitions) grant.partitions = 0;
    const Usage& card = load_[grant.card];
    return demand.transient ? (grant.partitions & card.used_partitions) == 0
                            : room_for(grant, card) == Verdict::Fits;
  }

  /// Whether an option from `first` on has had the same part of a twin, while the plan uses neither card.
  bool repeats(size_t first, size_t option) const {
    const Grant& grant = options_[option].grant;
    if (picks_on_[grant.card] > 0) return false;
    for (size_t i = first; i < option; ++i) {
      const Grant& other = options_[i].grant;
      if (twins_[other.card] == twins_[grant.card] && picks_on_[other.card] == 0 &&
          other.partitions == grant.partitions) {
        return true;
      }
    }
    return false;
  }

  const Chip& chip_;
  CardPlan plan_;
  int64_t steps_left_ = 0;
  std::vector<Offer> options_;
  std::vector<Level> levels_;

  // These go by card.
  std::vector<Usage> load_;  ///< With the plan so far.
  std::vector<int32_t> picks_on_;
  std::vector<uint64_t> serves_;  ///< A bit for each container that has an option there.
  std::vector<uint32_t> twins_;
};

}  // namespace scoria::device
