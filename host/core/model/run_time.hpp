// How long a pod may run, and how long it is expected to.
#pragma once

#include <algorithm>
#include <limits>

#include "base/time.hpp"

namespace scoria::host {

/// It stands for an end that nobody has stated, and is later than any real time.
constexpr Millis unknown_end = std::numeric_limits<Millis>::max() / 2;

/// A member is 0 if nobody has stated it.
struct RunTime {
  /// When a pod that starts at this time is told to stop, at the latest.
  Millis stops_at(Millis start) const {
    return std::min(limit > 0 ? start + limit : unknown_end, deadline > 0 ? deadline : unknown_end);
  }
  Millis expected_end(Millis start) const { return estimate > 0 ? start + estimate : unknown_end; }
  bool is_limited() const { return limit > 0 || deadline > 0; }
  bool operator==(const RunTime&) const = default;

  Millis limit = 0;
  Millis deadline = 0;  ///< Its Job is stopped at this time, however long the pod has waited.
  Millis estimate = 0;
};

}  // namespace scoria::host
