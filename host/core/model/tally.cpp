#include "core/model/tally.hpp"

namespace scoria::host {

void Tally::post(Sign sign, Amounts amounts) {
  const auto is_small = [](Amount each) {
    return each.quantity.positive() && each.quantity < Quantity::unlimited();
  };
  // A lone pod's job goes from nothing to one request, and back.
  if (sign == Sign::Plus && sums_.empty() && std::ranges::all_of(amounts, is_small)) {
    sums_ = amounts;
    return;
  }
  if (sign == Sign::Minus && excess_.empty() && sums_ == amounts) {
    sums_ = Resources();  // Unlike clear(), this frees its memory.
    return;
  }
  for (const auto [resource, quantity] : amounts) {
    const Quantity change = quantity * static_cast<int>(sign);
    if (excess_.empty() && sums_[resource] + change < Quantity::unlimited()) {
      sums_.add(resource, change);
    } else {
      post_wide(resource, change.units());
    }
  }
}

void Tally::post_wide(Resource resource, Wide change) {
  Wide sum = change + sums_[resource].units();
  const auto kept = std::ranges::find(excess_, resource, &std::pair<Resource, Wide>::first);
  if (kept != excess_.end()) {
    sum += kept->second;
    excess_.erase(kept);
  }
  const Wide shown = std::min(sum, Wide{Quantity::unlimited().units()});
  if (sum > shown) excess_.emplace_back(resource, sum - shown);
  sums_.erase(resource);
  sums_.add(resource, Quantity(static_cast<int64_t>(shown)));
}

void Tally::clear() {
  sums_.clear();
  excess_.clear();
}

}  // namespace scoria::host
