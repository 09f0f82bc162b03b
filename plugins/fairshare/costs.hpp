// What a pod costs for as long as it holds room.
#pragma once

#include "meter.hpp"
#include "scoria/kit/accelerator_names.hpp"
#include "scoria/plugin.hpp"

namespace scoria::fairshare {

/// Counts a charge's cards in thousandths, or without any, its other accelerators.
inline Quantity accelerators_in(Host host, Amounts charge) {
  Quantity cards;
  for (const scoria_card_resource& pair : card_resources(host)) cards += charge[pair.cards];
  if (cards.positive()) return cards;
  for (const auto [resource, amount] : charge) {
    if (!host.on_card(resource) && is_accelerator(host, resource))
      cards = std::max(cards, amount * SCORIA_WHOLE_CARD);
  }
  return cards;
}

class Costs {
 public:
  Costs(Host host, Value table) : host_(host) {
    for (const Value entry : table) {
      const double cost = entry.number().value_or(-1);
      if (cost < 0 || cost > 1000 || entry.key().empty())
        throw BadArgument("costs", concat("needs a number from 0 to 1000 for \"", entry.key(), "\""));
      if (entry.key() == "accelerators") {
        per_accelerator_ = cost;
        continue;
      }
      const Resource resource = host.resource(entry.key());
      const Quantity unit = host.parse_quantity(resource, resource == SCORIA_MEMORY ? "1Gi" : "1").value();
      per_unit_.emplace_back(resource, cost / static_cast<double>(unit.units()));
    }
    const auto costs_something = [](const auto& entry) { return entry.second > 0; };
    if (per_accelerator_ == 0 && std::ranges::none_of(per_unit_, costs_something))
      throw BadArgument("costs", "needs a cost above 0, or no usage would ever count");
  }

  /// The dearest part of a charge decides, so a pod with cards does not pay for its cpu too.
  int64_t rate_of(Amounts charge) const {
    const auto in_cards = [](Quantity amount) { return amount.fraction_of(Quantity(SCORIA_WHOLE_CARD)); };
    double cost = per_accelerator_ * in_cards(accelerators_in(host_, charge));
    for (const auto& [resource, per_unit] : per_unit_) {
      const std::optional<Resource> cards = cards_resource_of(host_, resource);
      const double amount = cards ? in_cards(charge[*cards]) : static_cast<double>(charge[resource].units());
      cost = std::max(cost, per_unit * amount);
    }
    // A bound pod may state any request, and the sum of millions of rates must not overflow.
    constexpr double dearest_pod = 1e6;
    return std::llround(std::min(cost, dearest_pod) * rate_unit);
  }

 private:
  Host host_;
  double per_accelerator_ = 0;
  std::vector<std::pair<Resource, double>> per_unit_;
};

}  // namespace scoria::fairshare
