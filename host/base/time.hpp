// Times and durations as the whole host counts them.
#pragma once

#include <cstdint>

namespace scoria::host {

/// A duration, or a time since the Unix epoch.
using Millis = int64_t;

}  // namespace scoria::host
