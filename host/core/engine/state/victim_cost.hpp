// The order in which sets of victims are preferred.
#pragma once

#include <limits>

#include "core/model/job.hpp"

namespace scoria::host {

/// Lower goes first: borrowers before the preemptor's own queue, and of those the nearest in the tree.
struct QueueRank {
  bool own = false;
  int distance = 0;
  int32_t priority = 0;

  auto operator<=>(const QueueRank&) const = default;
};

/// What a set of victims costs. Lower is better.
struct Cost {
  QueueRank queue;  ///< The queue and the priority are those of the dearest victim.
  int32_t priority = std::numeric_limits<int32_t>::min();
  bool breaks_gang = false;
  int32_t pods = 0;
  Millis age = std::numeric_limits<Millis>::min();  ///< The oldest one's creation time, negated.

  void add(const Cost& other);
  auto operator<=>(const Cost&) const = default;
};

}  // namespace scoria::host
