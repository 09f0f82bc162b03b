// Keeps nodes and their inventories in step with their objects.
#pragma once

#include "core/engine/ingest/pod_handler.hpp"

namespace scoria::host {

class NodeHandler {
 public:
  NodeHandler(EngineContext& context, Shapes& shapes, PodHandler& pods);

  void apply(NodeObject object);
  void apply(const NodeGone& gone);

  /// Call it before the pod's record changes. It notes the node if its cards follow its pods.
  void foresee(const PodObject& object);

  /// Discovers the nodes again that plugins or pods have made stale.
  void rediscover();

  /// Asks the suppliers again about the nodes that they have named.
  void resupply();

  /// It waits for the engine to settle, since the object with a node's cards may arrive after the node.
  void warn_of_new_problems();
  /// Charges the running pods for the models that a queue has named since the last call.
  void charge_new_models();
  /// Call it when the queues or the cluster's total have changed.
  void warn_of_unknown_models();

 private:
  using Inventories = std::vector<std::unique_ptr<Inventory>>;

  void set_in_pool(Node& node, bool in_pool);
  Supply supply_of(const Node* node) const;
  Inventories discover(const Node& node) const;
  /// Returns whether the cards differ from the last ones.
  bool replace_inventories(Node& node, Inventories inventories);
  void note_problems(const Node& node, const Inventories& inventories);
  void warn_of_failed_cards(const Node& node, const Inventories& inventories);

  EngineContext& context_;
  Shapes& shapes_;
  PodHandler& pods_;
  std::vector<std::string> noise_;  ///< Keys that change often, and mean nothing for placement.
  bool any_follows_pods_ = false;
  size_t charged_models_ = 0;
  std::set<std::pair<std::string, Resource>> unknown_models_;  ///< These queues, by UID, have been warned.
  /// Holds, by chip, the earlier problems of each node that has had one since the last warnings.
  std::map<std::string, std::map<ChipIndex, std::string>> earlier_problems_;
};

}  // namespace scoria::host
