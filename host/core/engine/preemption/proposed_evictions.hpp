// Carries out the evictions that plugins propose, within the guards and a rate limit.
#pragma once

#include <deque>

#include "core/engine/gang/placement_run.hpp"

namespace scoria::host {

class ProposedEvictions {
 public:
  explicit ProposedEvictions(const Framework& framework) : framework_(framework) {}

  void review(Decision& decision);

 private:
  Framework framework_;
  std::deque<Millis> times_;  ///< Each eviction of the last minute has one. A gang counts once.
};

}  // namespace scoria::host
