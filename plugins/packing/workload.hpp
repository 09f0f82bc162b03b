// The pods that have been seen, with old ones fading.
#pragma once

#include <unordered_map>
#include <utility>

#include "forecast.hpp"

namespace scoria::packing {

class Workload {
 public:
  /// It remembers about `memory` pods, or one for each node if that is more.
  Workload(const Cluster& cluster, double memory) : cluster_(cluster), memory_(memory) {}

  const Forecast& forecast() const { return forecast_; }

  /// True if the pod ends an epoch, so that there is a new forecast.
  bool learn(const scoria_arrival_args& arrival) {
    if (arrival.ask_count == 0) return false;
    for (const scoria_chip_ask& ask : std::span(arrival.asks, arrival.ask_count)) note(arrival, ask);
    if (++fresh_ < growth * known_) return false;
    end_epoch();
    return true;
  }

 private:
  /// An epoch ends when this many pods have come for each that was remembered when it began.
  static constexpr double growth = 0.3;
  static constexpr double forgotten_below = 0.05;
  /// A pod that only this share of its nodes is large enough for is as good as bound to those.
  static constexpr double few_nodes = 0.25;
  /// But it bids less for them, since sparing their cpu strands cards elsewhere.
  static constexpr double bid_for_large_nodes = 0.3;
  /// When no two pods are alike, a sample of them says as much about which nodes are in demand.
  static constexpr int searches_per_epoch = 256;

  struct Record {
    Sighting sighting;
    // When its nodes were found.
    uint64_t epoch = 0;
    uint64_t node_revision = 0;
  };

  void note(const scoria_arrival_args& arrival, const scoria_chip_ask& ask) {
    Record& record = records_[{arrival.shape, ask.count_resource}];
    const Amounts request(arrival.pod->request);
    Sighting& sighting = record.sighting;
    sighting.ask = ask;
    sighting.cards = std::max<int64_t>(request[ask.count_resource].units(), 1);
    sighting.support = support_of(request);
    sighting.weight += 1;
    if (record.epoch == epoch_ || record.node_revision == cluster_.node_revision || searches_left_ == 0)
      return;
    --searches_left_;
    find_nodes(arrival, sighting);
    record.epoch = epoch_;
    record.node_revision = cluster_.node_revision;
  }

  void find_nodes(const scoria_arrival_args& arrival, Sighting& sighting) {
    std::vector<uint8_t> suitable(cluster_.node_count);
    arrival.find_nodes(arrival.sink, suitable.data());
    const NodeSet allowed(suitable.begin(), suitable.end());
    const NodeSet large = large_enough(allowed, arrival.pod->request);
    // Lesser differences in size are left to the stranding tables.
    const bool few = size_of(large) <= few_nodes * size_of(allowed);
    const NodeSet& nodes = few ? large : allowed;
    std::shared_ptr<const NodeSet>& shared = node_sets_[nodes];
    if (!shared) shared = std::make_shared<NodeSet>(nodes);
    sighting.nodes = shared;
    sighting.bid = few ? bid_for_large_nodes : 1;
  }

  NodeSet large_enough(NodeSet nodes, Amounts request) const {
    for (const Resource resource : {SCORIA_CPU, SCORIA_MEMORY}) {
      const int64_t wanted = request[resource].units();
      for (uint32_t node = 0; node < nodes.size(); ++node)
        nodes[node] = nodes[node] && cluster_.allocatable[resource][node] >= wanted;
    }
    return nodes;
  }

  static double size_of(const NodeSet& nodes) {
    return static_cast<double>(std::count(nodes.begin(), nodes.end(), true));
  }

  void end_epoch() {
    const double seen = known_ + std::exchange(fresh_, 0);
    known_ = std::min(seen, std::max<double>(memory_, cluster_.node_count));
    for (auto& [key, record] : records_) record.sighting.weight *= known_ / seen;
    std::erase_if(records_, [](const auto& entry) { return entry.second.sighting.weight < forgotten_below; });

    std::vector<Sighting> sightings;
    sightings.reserve(records_.size());
    for (const auto& [key, record] : records_) sightings.push_back(record.sighting);
    forecast_ = Forecast(cluster_, std::move(sightings));
    std::erase_if(node_sets_, [](const auto& entry) { return entry.second.use_count() == 1; });
    ++epoch_;
    searches_left_ = searches_per_epoch;
  }

  const Cluster& cluster_;
  double memory_;
  std::map<std::pair<uint64_t, Resource>, Record> records_;  ///< By shape and chip model.
  std::unordered_map<NodeSet, std::shared_ptr<const NodeSet>> node_sets_;
  double known_ = 0;  ///< The weight of the pods in the forecast.
  double fresh_ = 0;  ///< Those since.
  uint64_t epoch_ = 1;
  int searches_left_ = searches_per_epoch;
  Forecast forecast_;
};

}  // namespace scoria::packing
