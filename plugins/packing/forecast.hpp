// What the pods seen so far say of those to come. It holds for one epoch.
#pragma once

#include "valuation.hpp"

namespace scoria::packing {

/// By node index.
using NodeSet = std::vector<bool>;

/// What the pods of one shape ask of one chip model.
struct Sighting {
  scoria_chip_ask ask{};
  int64_t cards = 1;
  Support support;
  double weight = 0;
  std::shared_ptr<const NodeSet> nodes;  ///< Where they may run, if known. Equal sets are one object.
  double bid = 1;                        ///< How much its demand counts in their price.
};

/// All that it answers follows from the moment when it was made, however late it is asked.
class Forecast {
 public:
  Forecast() = default;
  Forecast(const Cluster& cluster, std::vector<Sighting> sightings) : sightings_(std::move(sightings)) {
    for (const Sighting& sighting : sightings_) {
      const auto [entry, added] = prices_.try_emplace(sighting.ask.count_resource);
      if (added) entry->second = prices_of(cluster, entry->first);
    }
  }

  const Valuation& valuation(const scoria_inventory& inventory) const {
    const CardModel model(inventory);
    if (const auto known = valuations_.find(model); known != valuations_.end()) return known->second;
    Mix mix;
    for (const Sighting& sighting : sightings_) {
      if (const std::optional<int> size = model.size_of(sighting.ask, sighting.cards))
        mix.push_back({sighting.weight, sighting.support, sighting.cards, *size});
    }
    return valuations_.try_emplace(model, mix).first->second;
  }

  /// What it costs, in cards, to take one of these from the pods that have fewer places to go.
  double price(const scoria_inventory& inventory) const {
    const auto prices = prices_.find(inventory.count_resource);
    const uint32_t node = inventory.node->index;
    return prices != prices_.end() && node < prices->second.size() ? prices->second[node] : 0;
  }

 private:
  static constexpr double highest_price = 1.5;

  /// The pods that may use one set of nodes.
  struct Market {
    const NodeSet* nodes = nullptr;
    const scoria_inventory* sample = nullptr;
    double supply = 0;
    double demand = 0;
  };

  /// One node's cards of the chip model.
  struct Stock {
    const scoria_inventory* inventory;
    uint32_t node;
    double free;

    bool in(const NodeSet& nodes) const { return node < nodes.size() && nodes[node]; }
  };

  static std::vector<Stock> stocks_of(const Cluster& cluster, Resource chip) {
    std::vector<Stock> stocks;
    for (const Node* node : std::span(cluster.nodes, cluster.node_count)) {
      if (node == nullptr) continue;
      for (const scoria_inventory* inventory : inventories_of(*node)) {
        if (inventory->count_resource != chip) continue;
        auto free = static_cast<double>(free_plain_cards(cluster, *inventory));
        for (const scoria_card& card : cards_of(*inventory)) free += in_cards(free_parts(card));
        stocks.push_back({inventory, node->index, free});
      }
    }
    return stocks;
  }

  static Market open_market(const NodeSet& nodes, std::span<const Stock> stocks) {
    Market market{.nodes = &nodes};
    for (const Stock& stock : stocks) {
      if (!stock.in(nodes)) continue;
      market.supply += stock.free;
      market.sample = stock.inventory;
    }
    return market;
  }

  std::vector<Market> markets_of(Resource chip, std::span<const Stock> stocks) const {
    std::vector<Market> markets;
    std::map<const NodeSet*, size_t> positions;
    for (const Sighting& sighting : sightings_) {
      if (sighting.ask.count_resource != chip || !sighting.nodes) continue;
      const auto [entry, added] = positions.try_emplace(sighting.nodes.get(), markets.size());
      if (added) markets.push_back(open_market(*sighting.nodes, stocks));
      Market& market = markets[entry->second];
      if (market.sample == nullptr) continue;
      const int size = CardModel(*market.sample).size_of(sighting.ask, sighting.cards).value_or(whole);
      market.demand += sighting.bid * sighting.weight * static_cast<double>(sighting.cards) * in_cards(size);
    }
    std::erase_if(markets, [](const Market& market) { return market.sample == nullptr; });
    return markets;
  }

  /// Each market charges its nodes its share of the demand over its share of the free cards.
  std::vector<double> prices_of(const Cluster& cluster, Resource chip) const {
    const std::vector<Stock> stocks = stocks_of(cluster, chip);
    const std::vector<Market> markets = markets_of(chip, stocks);
    double supply = 0;
    double demand = 0;
    for (const Stock& stock : stocks) supply += stock.free;
    for (const Market& market : markets) demand += market.demand;

    std::vector<double> prices(cluster.node_count);
    for (const Market& market : markets) {
      if (market.supply == supply) continue;  // What all nodes pay tells none apart.
      const double price =
          market.supply > 0 ? market.demand / demand * supply / market.supply : highest_price;
      for (const Stock& stock : stocks) {
        if (stock.in(*market.nodes)) prices[stock.node] += price;
      }
    }
    for (double& price : prices) price = std::min(price, highest_price);
    return prices;
  }

  std::vector<Sighting> sightings_;
  std::map<Resource, std::vector<double>> prices_;  ///< By chip model and node index.
  mutable std::map<CardModel, Valuation> valuations_;
};

}  // namespace scoria::packing
