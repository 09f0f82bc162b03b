// Seeded random numbers for replays and checks.
#pragma once

#include <random>
#include <vector>

namespace scoria::host {

/// It draws alike with every standard library, which the distributions and std::shuffle do not promise.
class Rng {
 public:
  explicit Rng(uint64_t seed) : bits_(seed) {}

  size_t below(size_t limit) { return bits_() % limit; }

  template <typename Item>
  void shuffle(std::vector<Item>& items) {
    for (size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace scoria::host
