// Keys by index, and always the largest of them. Wide levels keep it shallow, small and in cache.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace scoria::host {

class MaxTree {
 public:
  static constexpr int64_t none = -1;

  void reset(size_t size) {
    size_t depth = 0;
    do {
      size = std::max<size_t>((size + fan_out - 1) / fan_out, 1);
      if (levels_.size() == depth) levels_.emplace_back();
      levels_[depth++].assign(size * fan_out, none);
    } while (size > 1);
    levels_.resize(depth);
    top_ = none;
  }

  int64_t top() const { return top_; }
  size_t capacity() const { return levels_.empty() ? 0 : levels_.front().size(); }
  int64_t operator[](size_t index) const { return levels_.front()[index]; }

  void set(size_t index, int64_t key) {
    for (std::vector<int64_t>& level : levels_) {
      if (level[index] == key) return;
      level[index] = key;
      index /= fan_out;
      key = largest(level, index);
    }
    top_ = key;
  }

  /// Cheaper than set() when most keys change. Call rebuild() afterwards.
  void overwrite(size_t index, int64_t key) { levels_.front()[index] = key; }

  void rebuild() {
    for (size_t depth = 0; depth + 1 < levels_.size(); ++depth) {
      for (size_t block = 0; block < levels_[depth].size() / fan_out; ++block) {
        levels_[depth + 1][block] = largest(levels_[depth], block);
      }
    }
    top_ = largest(levels_.back(), 0);
  }

 private:
  static constexpr size_t fan_out = 8;

  static int64_t largest(const std::vector<int64_t>& level, size_t block) {
    const int64_t* keys = &level[block * fan_out];
    int64_t most = keys[0];
    for (size_t i = 1; i < fan_out; ++i) most = std::max(most, keys[i]);
    return most;
  }

  std::vector<std::vector<int64_t>> levels_;  ///< The keys first.
  int64_t top_ = none;
};

}  // namespace scoria::host
