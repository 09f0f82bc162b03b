// Choosing GPUs by the links between them.
#pragma once

#include <bit>

#include "scoria/device.hpp"

namespace scoria::nvidia {

using namespace scoria::device;

constexpr std::string_view links_key = "hami.io/node-nvidia-score";

class Links {
 public:
  Links() = default;

  /// From [{"uuid": "GPU-a", "score": {"GPU-b": 1220}}, ...].
  Links(Value listed, const Board& board) : cards_(board.cards.size()), scores_(cards_ * cards_) {
    for (const Value item : listed) {
      const std::optional<uint32_t> from = board.find(Fields(item).string("uuid"));
      const Value peers = Fields(item)["score"];
      const Fields scores(peers);
      for (const Value peer : peers) {
        const int32_t score = scores.integer(peer.key());
        const std::optional<uint32_t> to = board.find(peer.key());
        if (from && to && from != to) scores_[*from * cards_ + *to] = score;
      }
    }
  }

  bool empty() const { return scores_.empty(); }

  /// One GPU is the worst connected, which keeps the good links for others. Several are the best connected.
  void choose(std::span<Offer> offers, size_t count) const {
    // All subsets of more GPUs than this take too long.
    constexpr size_t exact_up_to = 12;
    if (scores_.empty()) return;
    if (count == 1) {
      move_to_front(offers, best_of(offers, [&](const Offer& offer) { return -towards(offer, offers); }));
    } else if (offers.size() <= exact_up_to) {
      choose_exactly(offers, count);
    } else {
      choose_greedily(offers, count);
    }
  }

 private:
  /// Both ends must agree.
  int64_t between(const Offer& a, const Offer& b) const {
    const int32_t there = scores_[a.grant.card * cards_ + b.grant.card];
    return there == scores_[b.grant.card * cards_ + a.grant.card] ? there : 0;
  }

  int64_t towards(const Offer& offer, std::span<const Offer> others) const {
    int64_t sum = 0;
    for (const Offer& other : others) sum += between(offer, other);
    return sum;
  }

  /// The first with the highest value.
  template <typename Worth>
  static size_t best_of(std::span<const Offer> offers, const Worth& worth) {
    const auto worse = [&](const Offer& a, const Offer& b) { return worth(a) < worth(b); };
    return static_cast<size_t>(std::max_element(offers.begin(), offers.end(), worse) - offers.begin());
  }

  static void move_to_front(std::span<Offer> offers, size_t index) {
    for (; index > 0; --index) std::swap(offers[index], offers[index - 1]);
  }

  int64_t within(std::span<const Offer> offers, uint32_t subset) const {
    int64_t sum = 0;
    for (uint32_t rest = subset; rest != 0; rest &= rest - 1) {
      for (uint32_t others = rest & (rest - 1); others != 0; others &= others - 1) {
        sum += between(offers[std::countr_zero(rest)], offers[std::countr_zero(others)]);
      }
    }
    return sum;
  }

  void choose_exactly(std::span<Offer> offers, size_t count) const {
    uint32_t best = 0;
    int64_t highest = -1;
    for (uint32_t subset = 0; subset < 1U << offers.size(); ++subset) {
      if (static_cast<size_t>(std::popcount(subset)) != count) continue;
      const int64_t sum = within(offers, subset);
      if (sum <= highest) continue;
      best = subset;
      highest = sum;
    }
    size_t position = 0;
    bring_forward(offers, [&](const Offer& /*offer*/) { return (best >> position++ & 1) != 0; });
  }

  /// Starts from the best connected GPU, and adds the one best connected to those taken.
  void choose_greedily(std::span<Offer> offers, size_t count) const {
    for (size_t taken = 0; taken < count; ++taken) {
      const std::span<Offer> rest = offers.subspan(taken);
      const std::span<const Offer> peers = taken == 0 ? offers : offers.first(taken);
      move_to_front(rest, best_of(rest, [&](const Offer& offer) { return towards(offer, peers); }));
    }
  }

  size_t cards_ = 0;
  std::vector<int32_t> scores_;
};

}  // namespace scoria::nvidia
