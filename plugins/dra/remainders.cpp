#include "remainders.hpp"

namespace scoria::dra {

Remainders::Remainders(const Stock& stock) : stock_(stock), picks_(stock.items.size()) {
  for (const Stock::Counter& counter : stock.counters) counters_.push_back(counter.left);
}

bool Remainders::would_draw(size_t item) const {
  const Stock::Item& listed = stock_.items[item];
  return !listed.draws.empty() && (!listed.shareable || (!listed.has_shares && picks_[item] == 0));
}

bool Remainders::have_room(size_t item, const Share& share) const {
  const auto is_short = [this](const Draw& draw) { return draw.amount > counters_[draw.counter]; };
  if (would_draw(item) && std::ranges::any_of(stock_.items[item].draws, is_short)) return false;
  if (share.empty()) return true;
  const auto found = capacities_.find(item);
  const Share& left = found != capacities_.end() ? found->second : stock_.items[item].capacity_left;
  return std::equal(share.begin(), share.end(), left.begin(), std::less_equal());
}

void Remainders::post(size_t item, const Share& share, int change) {
  if (change < 0) --picks_[item];
  if (would_draw(item)) {
    for (const Draw& draw : stock_.items[item].draws) counters_[draw.counter] -= change * draw.amount;
  }
  if (change > 0) ++picks_[item];
  if (share.empty()) return;
  Share& left = capacities_.try_emplace(item, stock_.items[item].capacity_left).first->second;
  for (size_t i = 0; i < share.size(); ++i) left[i] -= change * share[i];
}

}  // namespace scoria::dra
