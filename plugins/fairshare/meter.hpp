// Usage as an exact integral with a half-life. Nothing is sampled, since a rate is constant between changes.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

namespace scoria::fairshare {

/// Rates are integers in millionths of a cost of 1, so that taking a pod away undoes adding it exactly.
constexpr double rate_unit = 1e6;

/// Usage at one moment, and the rate that it tends to. Usage is the weighted mean of all past rates.
struct Trend {
  Trend after(double half_lives) const {
    return {usage - (rate - usage) * std::expm1(-half_lives * std::log(2.0)), rate};
  }
  Trend per(double weight) const { return {usage / weight, rate / weight}; }
  Trend& operator+=(Trend other) { return *this = {usage + other.usage, rate + other.rate}; }

  /// In how many half-lives this one, which is not the higher, rises above the other. Two cross at most once.
  std::optional<double> passes(Trend higher) const {
    if (rate <= higher.rate) return std::nullopt;
    return std::log2(1 + (higher.usage - usage) / (rate - higher.rate));
  }

  double usage = 0;
  double rate = 0;
};

class Meter {
 public:
  explicit Meter(int64_t half_life) : half_life_(static_cast<double>(half_life)) {}

  int64_t rate() const { return rate_; }

  Trend at(int64_t time) const {
    const bool is_bent = rate_ != line_rate_;
    const Trend start{is_bent ? line_at(changed_).usage : usage_, static_cast<double>(rate_) / rate_unit};
    return start.after(half_lives(time - (is_bent ? changed_ : since_)));
  }

  /// A change counts only once time has passed, so a trial that is undone leaves not even a rounding error.
  void add(int64_t change, int64_t now) {
    if (now != changed_ && rate_ != line_rate_) start_line(line_at(changed_).usage, changed_);
    changed_ = now;
    rate_ += change;
  }

  /// Adds usage from before now.
  void add_usage(double usage, int64_t now) { start_line(at(now).usage + usage, now); }

 private:
  double half_lives(int64_t time) const { return static_cast<double>(time) / half_life_; }
  Trend line_at(int64_t time) const {
    return Trend{usage_, static_cast<double>(line_rate_) / rate_unit}.after(half_lives(time - since_));
  }
  void start_line(double usage, int64_t time) {
    usage_ = usage;
    since_ = changed_ = time;
    line_rate_ = rate_;
  }

  double half_life_;
  // The curve that began with this usage and rate holds until `changed_`, and beyond if the rate is the same.
  double usage_ = 0;
  int64_t line_rate_ = 0;
  int64_t since_ = 0;
  int64_t rate_ = 0;
  int64_t changed_ = 0;
};

}  // namespace scoria::fairshare
