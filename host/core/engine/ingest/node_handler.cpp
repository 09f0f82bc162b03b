#include "core/engine/ingest/node_handler.hpp"

#include "core/model/accelerators.hpp"

namespace scoria::host {
namespace {

bool selects(const Settings& settings, const NodeObject& node) {
  const Value labels = node.meta.document.root()["metadata"]["labels"];
  return settings.node_selector.empty() ||
         std::ranges::any_of(settings.node_selector, [&](const auto& wanted) {
           return labels[wanted.first] && labels[wanted.first].text() == wanted.second;
         });
}

/// Whether the object leaves the node's labels, taints, readiness, features and amounts as they are.
bool same_offer(const Node& node, const NodeObject& object) {
  const Value root = object.meta.document.root();
  const Value old = node.view.object;
  return node.object.ready == object.ready && node.object.meta.uid == object.meta.uid &&
         same_value(node.view.labels, root["metadata"]["labels"]) &&
         same_value(node.view.spec, root["spec"]) &&
         same_value(old["status"]["allocatable"], root["status"]["allocatable"]) &&
         same_value(old["status"]["declaredFeatures"], root["status"]["declaredFeatures"]) &&
         same_value(old["status"]["capacity"], root["status"]["capacity"]);
}

/// Where a device plugin advertises no count, the kubelet enforces none, and the cards' slots are the limit.
Resources implied_counts_of(const Cluster& cluster, const Node& node) {
  Resources counts = node.supply.allocatable;
  for (const auto& inventory : node.inventories) {
    const Chip& chip = cluster.chips[inventory->chip()];
    if (!chip.advertised || node.lists(chip.count) || !node.object.allocatable[*chip.advertised].positive())
      continue;
    for (const CardSpec& card : inventory->specs()) counts.add(chip.count, Quantity(card.slots));
  }
  return counts;
}

}  // namespace

NodeHandler::NodeHandler(EngineContext& context, Shapes& shapes, PodHandler& pods)
    : context_(context), shapes_(shapes), pods_(pods), noise_{"resourceVersion", "lastHeartbeatTime"} {
  for (const Chip& chip : context.cluster.chips) {
    const std::string& lock = chip.lock_annotation;
    if (!lock.empty() && std::ranges::count(noise_, lock) == 0) noise_.push_back(lock);
  }
}

void NodeHandler::apply(NodeObject object) {
  NodeTable& nodes = context_.cluster.nodes;
  Node& node = nodes.find_or_add(object.meta.name);
  if (node.present && same_value(node.view.object, object.meta.document.root(), noise_)) {
    object.allocatable.add(node.implied_counts);
    node.object = std::move(object);
    node.publish();
    return;
  }
  bool offers_the_same = node.present && same_offer(node, object);
  Resources implied_counts = node.implied_counts;
  nodes.set_object(node, std::move(object));
  set_in_pool(node, selects(context_.settings, node.object));
  const Supply earlier_supply = std::exchange(node.supply, supply_of(&node));
  offers_the_same &= node.supply == earlier_supply;
  Inventories inventories = node.in_pool ? discover(node) : Inventories();
  const auto adopts = [](const auto& old, const auto& fresh) { return old->adopt_detail(*fresh); };
  if (offers_the_same && std::ranges::equal(node.inventories, inventories, adopts)) {
    nodes.imply_counts(node, std::move(implied_counts));
    // Without a backend, nothing else notices a change of the cards that the node registers.
    if (accelerators_on(context_.cluster, node) == node.accelerators) return context_.wakeups.node_edited();
  }
  replace_inventories(node, std::move(inventories));
}

/// Its pods stay in their gangs, but start or stop counting for their queues.
void NodeHandler::set_in_pool(Node& node, bool in_pool) {
  if (node.in_pool == in_pool) return;
  std::vector<std::pair<Pod*, Allocation>> tenants;
  for (Pod* pod : std::vector(node.pods)) tenants.emplace_back(pod, pods_.withdraw(*pod));
  node.in_pool = in_pool;
  node.publish();
  for (auto& [pod, before] : tenants) {
    if (before.state == PodState::Held) before.state = PodState::Pending;
    pods_.enter(*pod, std::move(before));
  }
}

void NodeHandler::apply(const NodeGone& gone) {
  NodeTable& nodes = context_.cluster.nodes;
  Node* node = nodes.find(gone.name);
  if (node == nullptr || !node->present) return;
  node->supply = {};
  replace_inventories(*node, {});
  nodes.clear_object(*node);
  node->accelerators.clear();
  for (const Pod* pod : node->pods) context_.accounting.track(*pod);
  context_.ledger.recompute(*node);
  nodes.drop_if_unused(*node);
}

void NodeHandler::foresee(const PodObject& object) {
  if (!any_follows_pods_ || object.node_name.empty()) return;
  const Cluster& cluster = context_.cluster;
  const Node* node = cluster.nodes.find(object.node_name);
  const auto follows_it = [&](const auto& inventory) {
    return inventory->follows_pods() && object.request[cluster.chips[inventory->chip()].count].positive();
  };
  if (node == nullptr || std::ranges::none_of(node->inventories, follows_it)) return;
  const Pod* known = find_in(cluster.pods, object.meta.uid);
  if (known == nullptr || known->object.node_name.empty() ||
      !same_value(known->view.annotations, object.meta.document.root()["metadata"]["annotations"])) {
    context_.hooks.stale_nodes.insert(node->name);
  }
}

void NodeHandler::rediscover() {
  Hooks& hooks = context_.hooks;
  if (hooks.stale_nodes.empty() && hooks.invalidating_plugins.empty()) return;
  NodeTable& nodes = context_.cluster.nodes;
  std::set<std::string> stale = std::move(hooks.stale_nodes);
  for (const Chip& chip : context_.cluster.chips) {
    if (!hooks.invalidating_plugins.contains(chip.backend)) continue;
    for (NodeIndex index = 0; index < nodes.slots(); ++index) {
      const Node* node = nodes.at(index);
      const auto lists = [node](Resource resource) {
        return node->object.allocatable.find(resource).has_value();
      };
      if (node != nullptr && (lists(chip.count) || (chip.advertised && lists(*chip.advertised))))
        stale.insert(node->name);
    }
  }
  for (const std::string& name : stale) {
    Node* node = nodes.find(name);
    if (node == nullptr || !node->present || !node->in_pool) continue;
    nodes.log().note(node->index);
    if (replace_inventories(*node, discover(*node))) nodes.revise(*node);
  }
  // What the backends have asked for meanwhile would never end.
  hooks.stale_nodes.clear();
  hooks.invalidating_plugins.clear();
}

Supply NodeHandler::supply_of(const Node* node) const {
  Supply sum;
  if (node != nullptr && !node->in_pool) return sum;
  for (const auto& supplier : context_.hooks.suppliers) {
    const Supply part = supplier->provide(node);
    for (const auto [resource, allocatable] : part.allocatable) {
      if (node != nullptr && node->lists(resource) && node->object.allocatable[resource].positive()) continue;
      sum.allocatable.add(resource, allocatable);
      sum.total.add(resource, part.total[resource]);
    }
    std::ranges::copy_if(part.models, std::back_inserter(sum.models),
                         [&sum](const auto& model) { return sum.total[model.first].positive(); });
  }
  return sum;
}

void NodeHandler::resupply() {
  NodeTable& nodes = context_.cluster.nodes;
  const auto review = [&](Node* node) {
    if (node == nullptr || !node->present) return;
    Supply supply = supply_of(node);
    if (supply == node->supply) return;
    node->supply = std::move(supply);
    replace_inventories(*node, discover(*node));
    nodes.revise(*node);
  };
  const std::set<std::string> stale = std::move(context_.hooks.stale_supplies);
  if (stale.contains("")) {
    for (NodeIndex index = 0; index < nodes.slots(); ++index) review(nodes.at(index));
    context_.ledger.set_shared_supply(supply_of(nullptr).total);
  } else {
    for (const std::string& name : stale) review(nodes.find(name));
  }
  context_.hooks.stale_supplies.clear();
}

NodeHandler::Inventories NodeHandler::discover(const Node& node) const {
  Inventories inventories;
  for (const Amount listed : node.object.allocatable) {
    const std::optional<ChipIndex> index = context_.cluster.resources.chip(listed.resource);
    if (!index || node.supply.allocatable.find(listed.resource)) continue;
    const Chip& chip = context_.cluster.chips[*index];
    const bool counted = node.lists(chip.count);
    if (listed.resource != (counted ? chip.count : chip.advertised)) continue;
    auto inventory = std::make_unique<Inventory>(*index, context_.hooks.chips[*index]->discover(node),
                                                 node.view, chip.count);
    // A plain device plugin hands out cards by the count alone.
    if (counted || !inventory->plain()) inventories.push_back(std::move(inventory));
  }
  // So does a supplier.
  for (const Amount supplied : node.supply.allocatable) {
    const std::optional<ChipIndex> index = context_.cluster.resources.chip(supplied.resource);
    if (!index || std::ranges::count(inventories, *index, &Inventory::chip) > 0) continue;
    auto inventory = std::make_unique<Inventory>(*index, context_.hooks.chips[*index]->discover(node),
                                                 node.view, supplied.resource);
    if (inventory->plain()) inventories.push_back(std::move(inventory));
  }
  return inventories;
}

bool NodeHandler::replace_inventories(Node& node, Inventories inventories) {
  const bool same_cards = std::ranges::equal(node.inventories, inventories, [](const auto& a, const auto& b) {
    return a->chip() == b->chip() && a->specs() == b->specs();
  });
  note_problems(node, inventories);
  if (!same_cards) warn_of_failed_cards(node, inventories);
  any_follows_pods_ |= std::ranges::any_of(inventories, &Inventory::follows_pods);

  // Grants name cards by position, so they are read again from each pod's record.
  // A pod with no record at all is read again too, since it may be on any of the new cards.
  std::vector<std::pair<Pod*, Allocation>> tenants;
  for (Pod* pod : std::vector(node.pods)) {
    const auto asks_for = [pod](const auto& inventory) {
      return !inventory->specs().empty() && pod->object.request[inventory->view().count_resource].positive();
    };
    if (pod->device_record.root() || !pod->allocation.grants.empty() ||
        !pod->allocation.closed_chips.empty() || std::ranges::any_of(inventories, asks_for)) {
      tenants.emplace_back(pod, pods_.withdraw(*pod));
    }
  }
  for (const auto& inventory : inventories) shapes_.post_sizes(*inventory, Sign::Plus);
  for (const auto& inventory : node.inventories) shapes_.post_sizes(*inventory, Sign::Minus);
  node.inventories = std::move(inventories);
  context_.cluster.nodes.imply_counts(node, implied_counts_of(context_.cluster, node));
  node.publish();
  if (std::vector accelerators = accelerators_on(context_.cluster, node); accelerators != node.accelerators) {
    // The pods without cards of a backend are charged by the node's models too.
    for (Pod* pod : std::vector(node.pods)) {
      if (context_.cluster.resources.accelerators_in(pod->allocation.charge).positive())
        tenants.emplace_back(pod, pods_.withdraw(*pod));
    }
    node.accelerators = std::move(accelerators);
  }
  for (auto& [pod, before] : tenants) {
    if (before.state == PodState::Held && !same_cards) before.state = PodState::Pending;
    pods_.enter(*pod, std::move(before), !same_cards);
  }
  context_.ledger.recompute(node);
  context_.accounting.node_changed(node);
  context_.timetable.mark_all_stale();
  context_.wakeups.node_changed();
  return !same_cards;
}

void NodeHandler::note_problems(const Node& node, const Inventories& inventories) {
  if (std::ranges::all_of(inventories, &std::string::empty, &Inventory::problem)) return;
  const auto [entry, added] = earlier_problems_.try_emplace(node.name);
  if (!added) return;
  for (const auto& old : node.inventories) entry->second[old->chip()] = old->problem();
}

void NodeHandler::charge_new_models() {
  const Cluster& cluster = context_.cluster;
  if (std::exchange(charged_models_, cluster.resources.models().size()) == cluster.resources.models().size())
    return;
  for (NodeIndex index = 0; index < cluster.nodes.slots(); ++index) {
    Node* node = cluster.nodes.at(index);
    if (node == nullptr || node->accelerators.empty()) continue;
    for (Pod* pod : std::vector(node->pods)) pods_.reenter(*pod);
    context_.ledger.recompute(*node);
  }
}

void NodeHandler::warn_of_unknown_models() {
  const Cluster& cluster = context_.cluster;
  if (cluster.resources.models().empty() || cluster.nodes.present_count() == 0) return;
  std::set<Resource> known;
  for (NodeIndex index = 0; index < cluster.nodes.slots(); ++index) {
    const Node* node = cluster.nodes.at(index);
    for (const NodeAccelerators& kind :
         node != nullptr ? node->accelerators : std::span<const NodeAccelerators>()) {
      const std::vector<Resource>& models = cluster.resources.models_counting(kind.model);
      known.insert(models.begin(), models.end());
    }
  }
  std::set<std::pair<std::string, Resource>> unknown;
  for (const Queue* queue : cluster.queues.ordered()) {
    const QueueObject& object = queue->object;
    for (const Resource model : cluster.resources.models()) {
      const bool is_named =
          object.capability.find(model) || object.deserved.find(model) || object.guarantee.find(model);
      if (!is_named || known.contains(model)) continue;
      if (unknown_models_.contains(*unknown.emplace(object.meta.uid, model).first)) continue;
      context_.warn("scheduling.volcano.sh/v1beta1", "Queue", object.meta, "UnknownModel",
                    concat(cluster.resources.name(model), " matches no card: no model has that whole word"));
    }
  }
  unknown_models_ = std::move(unknown);
}

void NodeHandler::warn_of_new_problems() {
  for (auto& [name, earlier] : earlier_problems_) {
    const Node* node = context_.cluster.nodes.find(name);
    if (node == nullptr) continue;
    for (const auto& inventory : node->inventories) {
      if (inventory->problem().empty() || earlier[inventory->chip()] == inventory->problem()) continue;
      context_.warn("v1", "Node", node->object.meta, "UnreadableDevices",
                    concat("its ", context_.cluster.chips[inventory->chip()].name,
                           " devices are unusable: ", inventory->problem()));
    }
  }
  earlier_problems_.clear();
}

void NodeHandler::warn_of_failed_cards(const Node& node, const Inventories& inventories) {
  for (const Pod* pod : node.pods) {
    if (pod->state() != PodState::Bound) continue;
    for (const CardHold& hold : pod->allocation.cards) {
      const CardSpec& before = node.inventory(hold.chip)->specs()[hold.card];
      const auto inventory = std::ranges::find(inventories, hold.chip, &Inventory::chip);
      // An inventory without cards says nothing of any one card.
      if (before.has_failed() || inventory == inventories.end() || (*inventory)->specs().empty()) continue;
      const std::vector<CardSpec>& cards = (*inventory)->specs();
      const auto now = std::ranges::find(cards, before.id, &CardSpec::id);
      if (now != cards.end() && !now->has_failed()) continue;
      context_.warn("v1", "Pod", pod->object.meta, "DeviceFailed",
                    concat("its ", context_.cluster.chips[hold.chip].name, " card ", before.id, " on node ",
                           node.name, now != cards.end() ? " has become unhealthy" : " is no longer listed"));
    }
  }
}

}  // namespace scoria::host
