// What the rest of a shared card is worth, given the sizes that pods come in.
#pragma once

#include <map>
#include <numeric>

#include "mix.hpp"

namespace scoria::packing {

/// A soft knapsack. Each size has a price, in cards, and a remainder is worth about the dearest set of sizes
/// that fits it. Prices are such that cards filled with dear sets would use up exactly the pods of the mix.
/// So a size that pairs with nothing costs a whole card, and one that fills plentiful holes costs little.
class Remainders {
 public:
  explicit Remainders(const Mix& mix) {
    gather_sizes(mix);
    sums_.resize(steps() + 1);
    for (int round = 0; round < rounds && !sizes_.empty(); ++round) {
      add_up();
      adjust_prices();
    }
    add_up();
    tabulate();
  }

  /// In cards, both.
  double worth(int parts) const { return worths_[parts]; }
  /// How much of it pods can be expected to use.
  double fill(int parts) const { return fills_[parts]; }

 private:
  /// How far below the dearest a set's price may be for it still to count, in cards.
  static constexpr double softness = 0.015;
  static constexpr int rounds = 200;
  static constexpr double learning_rate = 0.4;
  /// Among cards that are otherwise equal, the fullest is best.
  static constexpr double fullest_first = 0.002;
  // These bound the work, and keep the sums finite.
  static constexpr size_t most_exact_sizes = 32;
  static constexpr int coarse_step = 10;
  static constexpr double most_markup = 4;

  struct Size {
    size_t steps;
    double count;
    double price;
    double odds = 0;  ///< exp(price / softness).
  };

  size_t steps() const { return static_cast<size_t>(whole / step_); }
  double cards_in(size_t count) const { return in_cards(static_cast<int64_t>(count) * step_); }

  void gather_sizes(const Mix& mix) {
    std::map<int, double> counts;
    for (const int grain : {1, coarse_step}) {
      counts.clear();
      for (const PodType& type : mix) {
        const int size = std::max((type.size + grain / 2) / grain * grain, coarse_step);
        if (size < whole) counts[size] += type.weight * static_cast<double>(type.cards);
      }
      if (counts.size() <= most_exact_sizes) break;
    }
    for (const auto& [size, count] : counts) step_ = std::gcd(step_, size);
    for (const auto& [size, count] : counts) {
      sizes_.push_back({static_cast<size_t>(size / step_), count, in_cards(size)});
      volume_ += count * in_cards(size);
    }
  }

  /// For each remainder, the sum of the odds of all sequences of sizes that fit it.
  void add_up() {
    for (Size& size : sizes_) size.odds = std::exp(size.price / softness);
    for (size_t left = 0; left <= steps(); ++left) {
      double sum = 1;
      for (const Size& size : sizes_) {
        if (size.steps > left) break;
        sum += size.odds * sums_[left - size.steps];
      }
      sums_[left] = sum;
    }
  }

  /// Fills imaginary cards by those odds, and makes dearer the sizes of which too few get used.
  void adjust_prices() {
    const double opened = volume_ * std::exp(-1 / softness);
    // The odds of all sequences that take exactly so much are the difference of two sums, but that would
    // cancel badly.
    exact_.assign(steps() + 1, 0);
    exact_[0] = 1;
    for (size_t taken = 1; taken <= steps(); ++taken) {
      for (const Size& size : sizes_) {
        if (size.steps > taken) break;
        exact_[taken] += size.odds * exact_[taken - size.steps];
      }
    }
    for (Size& size : sizes_) {
      double around = 0;
      for (size_t before = 0; before + size.steps <= steps(); ++before)
        around += exact_[before] * sums_[steps() - before - size.steps];
      const double used = opened * size.odds * around;
      size.price += learning_rate * softness * std::clamp(std::log(size.count / used), -3.0, 3.0);
      size.price = std::min(size.price, most_markup * cards_in(size.steps));
    }
  }

  void tabulate() {
    std::vector<double> fills(steps() + 1);
    for (size_t left = 0; left <= steps(); ++left) {
      for (const Size& size : sizes_) {
        if (size.steps > left) break;
        const size_t rest = left - size.steps;
        fills[left] += size.odds * sums_[rest] / sums_[left] * (cards_in(size.steps) + fills[rest]);
      }
    }
    for (int parts = 0; parts < whole; ++parts) {
      const auto left = static_cast<size_t>(parts / step_);
      worths_.push_back(softness * std::log(sums_[left]) +
                        fullest_first * in_cards(parts) * (in_cards(parts) - 1));
      fills_.push_back(fills[left]);
    }
    worths_.push_back(1);
    fills_.push_back(1);
  }

  std::vector<Size> sizes_;  ///< Smallest first.
  int step_ = whole;         ///< In parts. Every size is a multiple of it.
  double volume_ = 0;
  std::vector<double> sums_;
  std::vector<double> exact_;
  std::vector<double> worths_;
  std::vector<double> fills_;
};

}  // namespace scoria::packing
