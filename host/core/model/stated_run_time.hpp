// Reads the estimates of run time that users already state, for Scoria or for other schedulers.
#pragma once

#include "base/time.hpp"
#include "scoria/value.hpp"

namespace scoria::host {

struct StatedEstimate {
  Millis time = 0;   ///< It is 0 if the object states none.
  Value unreadable;  ///< The field that states one in a wrong spelling, if any.
};

/// The object is a pod, a PodGroup or a pod's owner.
StatedEstimate stated_estimate(Value object);

}  // namespace scoria::host
