// The scheduler's record of a node.
#pragma once

#include "core/model/inventory.hpp"
#include "core/model/maintenance_window.hpp"
#include "core/model/tally.hpp"

namespace scoria::host {

struct Pod;

using NodeIndex = uint32_t;

/// What the supply hooks provide. See scoria_provide_args.
struct Supply {
  /// See scoria_supplied_model.
  struct Model {
    auto operator<=>(const Model&) const = default;

    std::string name;
    uint32_t cards = 0;
    uint32_t unusable = 0;
  };

  bool operator==(const Supply&) const = default;

  Resources allocatable;
  Resources total;
  std::vector<std::pair<Resource, Model>> models;
};

/// A node's accelerators of one model. Amounts are in thousandths of a card.
struct NodeAccelerators {
  /// Turns thousandths of what the node lists, which may be slots or instances, into those of a card.
  Quantity physical(Quantity listed) const { return Quantity((listed * factor).units() / divisor); }
  bool operator==(const NodeAccelerators&) const = default;

  std::vector<Resource> resources;  ///< Pods ask for them by any of these.
  std::string model;                ///< If nothing names the model, it is the resource's name.
  std::vector<uint32_t> cards;      ///< Their positions in the inventory, if a backend lists them.
  int64_t factor = 1;
  int64_t divisor = 1;
  Quantity total;
  Quantity healthy;
};

/// It exists from the first time that it is named, since a pod can be seen before its node or outlast it.
struct Node {
  Node(std::string_view node_name, NodeIndex node_index) : name(node_name), index(node_index) { publish(); }
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  bool usable() const { return present && in_pool && object.ready && !object.cordoned && !under_maintenance; }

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
  std::vector<NodeAccelerators> accelerators;
  std::optional<MaintenanceWindow> maintenance;  ///< It is the window that is on, or else the next.
  bool under_maintenance = false;
  std::vector<std::unique_ptr<Inventory>> inventories;
  std::vector<const scoria_inventory*> inventory_views;

  std::vector<Pod*> pods;
  std::vector<const scoria_pod*> pod_views;
  Tally used;         ///< Requests, as the kubelet adds them up.
  Resources offered;  ///< Its part of the cluster's total.
};

}  // namespace scoria::host
