// Ranks nodes by the options of `firstAvailable` that they serve.
#pragma once

#include "allocator.hpp"

namespace scoria::dra {

/// Counts the options that the picks pass over, in all the demand's requests together.
int fallbacks_of(const Demand& demand, std::span<const Pick> picks);
/// Gives that count for a node that serves only the last options.
int most_fallbacks(const Demand& demand);

/// Gives a fraction that depends on no other node. `most` must be positive.
double preference_for(int fallbacks, int most);

}  // namespace scoria::dra
