// A claim's status.allocation, as drivers and the kubelet read it.
#pragma once

#include "allocator.hpp"

namespace scoria::dra {

/// JSON. `picks` are the claim's own.
std::string allocation_text(const Claim& claim, std::span<const Pick> picks, const DeviceClasses& classes);

}  // namespace scoria::dra
