// The scheduler's record of a node.
#pragma once

#include "core/model/inventory.hpp"
#include "core/model/tally.hpp"

namespace scoria::host {

struct Pod;

using NodeIndex = uint32_t;

/// What the supply hooks provide. See scoria_provide_args.
struct Supply {
  bool operator==(const Supply&) const = default;

  Resources allocatable;
  Resources total;
};

/// It exists from the first time that it is named, since a pod can be seen before its node or outlast it.
struct Node {
  Node(std::string_view node_name, NodeIndex node_index) : name(node_name), index(node_index) { publish(); }
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  bool usable() const { return present && in_pool && object.ready && !object.cordoned; }

  /// Whether its own object has the resource, if only with zero.
  bool lists(Resource resource) const {
    return object.allocatable.find(resource) && !implied_counts.find(resource);
  }

  Inventory* inventory(ChipIndex chip) const {
    for (const auto& candidate : inventories) {
      if (candidate->chip() == chip) return candidate.get();
    }
    return nullptr;
  }

  void add(Pod& pod);
  void remove(Pod& pod);

  /// Brings `view` up to date.
  void publish();

  scoria_node view{};
  const std::string name;
  const NodeIndex index;
  bool present = false;
  /// Outside Settings::node_selector, a node takes no pod and counts in no sum. Affinity still sees it.
  bool in_pool = true;
  NodeObject object;
  /// The counts in `object.allocatable` that the node does not list: its cards' slots, and its supply.
  Resources implied_counts;
  Supply supply;
  std::vector<std::unique_ptr<Inventory>> inventories;
  std::vector<const scoria_inventory*> inventory_views;

  std::vector<Pod*> pods;
  std::vector<const scoria_pod*> pod_views;
  Tally used;         ///< Requests, as the kubelet adds them up.
  Resources offered;  ///< Its part of the cluster's total.
};

}  // namespace scoria::host
