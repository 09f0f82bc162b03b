// A running sum that is always exactly what was added and not taken off again. A sum beyond 64 bits reads
// as the largest quantity, so one absurd pod cannot wrap it or leave it wrong for good.
#pragma once

#include <utility>
#include <vector>

#include "scoria/amounts.hpp"

namespace scoria::host {

__extension__ using Wide = __int128;

/// Whether amounts are being added to a sum or taken off it.
enum class Sign : int8_t { Plus = 1, Minus = -1 };

class Tally {
 public:
  void post(Sign sign, Amounts amounts);
  void clear();

  const Resources& sums() const { return sums_; }
  Quantity operator[](Resource resource) const { return sums_[resource]; }

 private:
  void post_wide(Resource resource, Wide change);

  Resources sums_;
  std::vector<std::pair<Resource, Wide>> excess_;
};

}  // namespace scoria::host
