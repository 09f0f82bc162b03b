// Counts physical accelerators by model, in thousandths of a card, however a node offers them: as a backend's
// cards, by a plain count, time-sliced, as MIG instances, or through a supplier.
#pragma once

#include "core/model/card_register.hpp"
#include "core/model/cluster.hpp"

namespace scoria::host {

/// Works out Node::accelerators from the node's object, its inventories and its supply.
std::vector<NodeAccelerators> accelerators_on(const Cluster& cluster, const Node& node);

/// Rounds to the nearest.
Quantity in_thousandths(double cards);

/// Turns requests into cards, for accelerators that no backend lists.
class RequestGauge {
 public:
  RequestGauge(const Node& node, const NodeAccelerators& kind) : node_(node), kind_(kind) {}

  /// How much of a card one of this resource is.
  double size_of(Resource resource) const;
  double cards_of(const Pod& pod, Amounts request);

 private:
  const Node& node_;
  const NodeAccelerators& kind_;
  std::optional<std::vector<CardRegister>> registers_;  ///< They are read when a pod first needs them.
};

struct HeldAccelerators {
  const NodeAccelerators* of;
  Quantity amount;
};

/// What a pod holds of its node's accelerators under this allocation.
std::vector<HeldAccelerators> accelerators_held(const Cluster& cluster, const Pod& pod,
                                                const Allocation& allocation);

}  // namespace scoria::host
