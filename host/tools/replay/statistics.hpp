// Computes the means and percentiles that replays report.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>

#include "tools/replay/play.hpp"

namespace scoria::host {

constexpr Millis millis_per_second = 1000;
constexpr double millis_per_hour = 3'600'000;

/// A ratio to nothing has no value.
inline double ratio_of(double part, double whole) {
  return whole > 0 ? part / whole : no_value;
}

inline double mean_of(std::span<const double> values) {
  return ratio_of(std::accumulate(values.begin(), values.end(), 0.0), static_cast<double>(values.size()));
}

/// Returns the least of the sorted values that `rank` per cent of them do not exceed.
inline double percentile_of(std::span<const double> sorted, size_t rank) {
  return sorted.empty() ? no_value : sorted[(sorted.size() * rank + 99) / 100 - 1];
}

/// The means of a level that changes in steps, over equal parts of the time from 0 to an end.
class TimeMeans {
 public:
  static constexpr size_t parts = 200;

  explicit TimeMeans(Millis end)
      : width_(static_cast<double>(std::max(end, Millis{1})) / parts), means_(parts) {}

  void hold(double level, Millis from, Millis to) {
    const double begin = static_cast<double>(from) / width_;
    const double end = std::min(static_cast<double>(to) / width_, double{parts});
    if (begin >= end) return;
    for (auto part = static_cast<size_t>(begin); static_cast<double>(part) < end; ++part) {
      const auto start = static_cast<double>(part);
      means_[part] += level * (std::min(end, start + 1) - std::max(begin, start));
    }
  }

  double overall() const { return mean_of(means_); }

  /// The time is counted from the first `arrival`, which is "pod" or "job".
  Curve curve(std::string key, std::string title, const std::string& arrival) const {
    return {std::move(key), std::move(title), "Hours since the first " + arrival, width_ / millis_per_hour,
            means_};
  }

 private:
  double width_;
  std::vector<double> means_;
};

}  // namespace scoria::host
