// The capacities of a device, and how much of each a request consumes.
#pragma once

#include <span>

#include "cel_values.hpp"
#include "scoria/value.hpp"

namespace scoria::dra {

using Nanos = cel::ExactQuantity::Nanos;
using NamedAmounts = std::map<std::string, Nanos, std::less<>>;

/// Returns nothing for a quantity that is malformed, negative, or so large that sums could overflow.
std::optional<Nanos> amount_of(Value quantity);
std::string amount_text(Nanos amount);

struct Capacity {
  /// Rounds up as the policy says, and returns nothing if the policy allows no such amount.
  std::optional<Nanos> rounded(Nanos asked) const;
  bool operator==(const Capacity&) const = default;

  std::string name;
  Nanos value = 0;
  Nanos unasked = 0;  ///< A request that does not name the capacity consumes this much.
  std::vector<Nanos> valid_values;
  Nanos least = 0;
  Nanos most = 0;
  Nanos step = 0;  ///< With zero, every amount in the range is valid.
};

/// It has an amount for each of a device's capacities, in their order.
using Share = std::vector<Nanos>;

/// Returns nothing if the device could not serve the request even while it is idle.
std::optional<Share> share_of(std::span<const Capacity> capacities, const NamedAmounts& asked);

}  // namespace scoria::dra
