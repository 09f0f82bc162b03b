// What a node's free room is worth to the pods that are likely to come.
#pragma once

#include "remainders.hpp"
#include "stranding.hpp"

namespace scoria::packing {

/// A node's free cards of one model, summed up.
struct Room {
  double worth = 0;
  double fill = 0;
  double untouched = 0;

  void add(const Remainders& remainders, int parts, double cards) {
    worth += cards * remainders.worth(parts);
    fill += cards * remainders.fill(parts);
    if (parts == whole) untouched += cards;
  }
};

class Valuation {
 public:
  explicit Valuation(const Mix& mix)
      : remainders_(mix), by_cpu_(mix, &Support::cpu), by_memory_(mix, &Support::memory) {
    gather_large_pods(mix);
  }

  const Remainders& remainders() const { return remainders_; }

  /// In cards.
  double of(const Room& room, Support support) const {
    const double fill = std::max(room.fill, 0.0);
    return room.worth - cpu_weight * by_cpu_.at(fill, support.cpu) -
           memory_weight * by_memory_.at(fill, support.memory) +
           large_weight * room_for_large_pods(room, support);
  }

 private:
  static constexpr double cpu_weight = 0.35;
  static constexpr double memory_weight = 0.2;
  static constexpr double large_weight = 0.06;
  static constexpr size_t most_large_types = 16;

  /// Pods of several cards.
  struct Large {
    double cards;
    double cpu;
    double share;  ///< Of all demand.
  };

  void gather_large_pods(const Mix& mix) {
    double all = 0;
    std::map<std::pair<int64_t, double>, double> demands;
    for (const PodType& type : mix) {
      all += type.weight * type.demand();
      if (type.cards > 1 && type.size == whole)
        demands[{type.cards, type.support.cpu}] += type.weight * type.demand();
    }
    for (const auto& [size, demand] : demands)
      large_.push_back({static_cast<double>(size.first), size.second, demand / all});
    std::ranges::stable_sort(large_, std::greater(), &Large::share);
    // A rare type lends its share to the commonest with as many cards, if there is one.
    for (; large_.size() > most_large_types; large_.pop_back())
      std::ranges::find(large_, large_.back().cards, &Large::cards)->share += large_.back().share;
  }

  double room_for_large_pods(const Room& room, Support support) const {
    double sum = 0;
    for (const Large& type : large_) {
      double copies = room.untouched / type.cards;
      if (type.cpu > 0) copies = std::min(copies, std::max(support.cpu, 0.0) / type.cpu);
      // The more of such a pod's room is free, the likelier it is that departures free the rest.
      const double rest = copies - std::floor(copies);
      sum += type.share * type.cards * (std::floor(copies) + rest * rest);
    }
    return sum;
  }

  Remainders remainders_;
  Stranding by_cpu_;
  Stranding by_memory_;
  std::vector<Large> large_;
};

}  // namespace scoria::packing
