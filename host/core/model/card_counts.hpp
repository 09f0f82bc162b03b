// Says what has become of every physical card now. Accounting counts the same over time.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/cluster.hpp"

namespace scoria::host {

/// Amounts are in thousandths of a card, and the last four add up to the first.
struct CardCounts {
  CardCounts& operator+=(const CardCounts& other);
  bool operator==(const CardCounts&) const = default;

  int64_t total = 0;
  int64_t free = 0;
  int64_t used = 0;      ///< Pods of any scheduler hold them, even if they are unhealthy or cordoned.
  int64_t reserved = 0;  ///< They would be free, but a reservation or a held pod has them.
  int64_t unusable = 0;  ///< They are idle and unhealthy, or their node takes no pods or gives out no cards.
};

struct NodeCards {
  /// Whether it has cards and all of them are free. Pods without cards may run on it.
  bool wholly_free() const { return sum.total > 0 && sum.free == sum.total; }

  std::map<std::string, CardCounts> by_model;
  CardCounts sum;
};

/// The cards of some nodes.
struct PooledCards {
  CardCounts cards;
  int64_t nodes = 0;  ///< Nodes without cards do not count.
  int64_t wholly_free_nodes = 0;
};

struct ClusterCards {
  /// The node must be present.
  const NodeCards& of(const Node& node) const { return by_node[node.index]; }

  std::map<std::string, PooledCards> by_model;  ///< A node with two models counts under both.
  PooledCards sum;
  std::vector<NodeCards> by_node;
};

/// It visits every pod and job once, so call it once for a whole report.
ClusterCards count_cards(const Cluster& cluster);

/// Counts one entry of Node::accelerators, with nothing reserved.
CardCounts count_cards(const Cluster& cluster, const Node& node, const NodeAccelerators& kind);

/// Turns what ResourceTable::accelerators_in counts of a charge, which may be slots, into the node's cards.
Quantity physical_amount(const Node& node, Amounts charge, Quantity listed);

/// Whether a pod or a job with this charge asks for these accelerators.
bool asks_for(Amounts charge, const NodeAccelerators& kind);

}  // namespace scoria::host
