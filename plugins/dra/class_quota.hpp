// The limits named deviceclass/<class> in the capabilities of a queue and those above it.
#pragma once

#include "claim_book.hpp"
#include "scoria/kit/shortfall.hpp"

namespace scoria::dra {

struct ClassLimit {
  /// How many more of the class the queue would hold if one of its pods used this allocated claim.
  int64_t cost_of_joining(const ClaimState& state) const;

  std::string class_name;
  QueueNames below;     ///< The queue itself too.
  Shortfall shortfall;  ///< All but the amount that is needed.
};

/// A claim counts once in every queue that has a user of it in or below it.
std::vector<ClassLimit> class_limits(Host host, const ClaimBook& book, std::string_view queue_name);

}  // namespace scoria::dra
