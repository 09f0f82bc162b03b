// States the highest `weight` of a [[plugin]] or [[device]].
#pragma once

#include <cstdint>

namespace scoria::host {

constexpr int64_t max_plugin_weight = 1'000;

}  // namespace scoria::host
