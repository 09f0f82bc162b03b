// Delays that double up to a limit.
#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

namespace scoria::kube {

class Backoff {
 public:
  using Delay = std::chrono::milliseconds;

  constexpr Backoff(Delay first, Delay longest) : first_(first), longest_(longest), next_(first) {}

  Delay next() { return std::exchange(next_, std::min(next_ * 2, longest_)); }
  void reset() { next_ = first_; }

 private:
  Delay first_;
  Delay longest_;
  Delay next_;
};

}  // namespace scoria::kube
