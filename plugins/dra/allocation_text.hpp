// A claim's status.allocation, as drivers and the kubelet read it.
#pragma once

#include "allocator.hpp"

namespace scoria::dra {

/// Whether the devices can then be used only from the node for which they were picked.
bool ties_to_node(std::span<const Pick> picks);

/// JSON. `picks` are the claim's own.
std::string allocation_text(const Claim& claim, std::span<const Pick> picks, const DeviceClasses& classes,
                            const Node& node, int64_t now);

}  // namespace scoria::dra
