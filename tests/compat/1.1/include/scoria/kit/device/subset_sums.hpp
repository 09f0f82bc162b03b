// The totals that some of a set of amounts can add up to.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

namespace scoria::device {

/// With too many totals to list, it takes every total for possible.
class SubsetSums {
 public:
  size_t size() const { return totals_.size(); }

  /// Totals above `limit` are of no interest.
  void add(int64_t amount, int64_t limit) {
    constexpr size_t most_totals = 2048;
    std::vector<int64_t> raised;
    for (const int64_t total : totals_) {
      if (total + amount <= limit) raised.push_back(total + amount);
    }
    std::vector<int64_t> both;
    std::set_union(totals_.begin(), totals_.end(), raised.begin(), raised.end(), std::back_inserter(both));
    if (both.size() > most_totals) both.clear();
    totals_ = std::move(both);
  }

  /// The largest total that `room` holds, which must not be negative.
  int64_t most_within(int64_t room) const {
    return totals_.empty() ? room : *std::prev(std::upper_bound(totals_.begin(), totals_.end(), room));
  }

 private:
  std::vector<int64_t> totals_ = {0};
};

}  // namespace scoria::device
