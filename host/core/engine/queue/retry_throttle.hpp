// Keeps the turns that fail within a bounded share of the scheduler's time.
#pragma once

#include <chrono>

#include "base/time.hpp"

namespace scoria::host {

class RetryThrottle {
 public:
  /// Returns when the job whose turn took this long may have its next.
  Millis charge(std::chrono::microseconds cost, Millis now, size_t parked_jobs) {
    const std::chrono::microseconds time = std::chrono::milliseconds(now);
    repaid_at_ = std::max(repaid_at_, time) + cost * share_divisor;
    // A job that fails cheaply must not wait behind all the debts of those that fail dearly.
    const auto own_limit =
        cost * std::max<int64_t>(least_own_factor, share_divisor * static_cast<int64_t>(parked_jobs));
    const auto delay = std::min<std::chrono::microseconds>(repaid_at_ - time - burst, own_limit);
    repaid_at_ = std::min(repaid_at_, time + longest_debt);
    return now + std::chrono::floor<std::chrono::milliseconds>(delay).count();
  }

 private:
  /// Failing turns get a tenth of the time, after a burst that is repaid in a second.
  static constexpr int64_t share_divisor = 10;
  static constexpr std::chrono::seconds burst{1};
  static constexpr int64_t least_own_factor = 20;
  static constexpr std::chrono::minutes longest_debt{5};

  std::chrono::microseconds repaid_at_{};
};

}  // namespace scoria::host
