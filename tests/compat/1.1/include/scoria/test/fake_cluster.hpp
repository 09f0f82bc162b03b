// The nodes, cards and pods that "scoria/test/fake_host.hpp" shows to a plugin.
#pragma once

#include <array>
#include <cmath>
#include <deque>

#include "scoria/host.hpp"
#include "scoria/test/json.hpp"

namespace scoria::test {

/// Objects are given as JSON, and last as long as the cluster. Each pod is a job of its own in the queue
/// `default`. Nothing checks that a pod fits.
class FakeCluster {
 public:
  /// 2026-01-01T00:00:00Z.
  static constexpr int64_t start_time = 1'767'225'600'000;

  FakeCluster() {
    for (uint32_t i = 0; i < queues_.size(); ++i) {
      Queue& queue = queues_[i];
      queue = {
          .struct_size = sizeof(Queue), .index = i, .name = to_abi(i == 0 ? "root" : "default"), .weight = 1};
      queue.capability = queue.deserved = queue.guarantee = queue.share = queue.reserved = nothing_.raw();
      queue.allocated = queue.demand = allocated_.raw();
    }
    queues_[0].children = &queue_list_[1];
    queues_[0].child_count = 1;
    queues_[1].parent = queue_list_[0];
    publish();
  }
  FakeCluster(const FakeCluster&) = delete;
  FakeCluster& operator=(const FakeCluster&) = delete;

  const Cluster& cluster() const { return view_; }

  /// Adds the node, or replaces the object of the one with that name.
  const Node& set_node(std::string_view json) {
    const Value object = store_.parse(json);
    const std::string_view name = object["metadata"]["name"].text();
    const auto known =
        std::ranges::find_if(nodes_, [&](const NodeRecord& each) { return text(each.view.name) == name; });
    const auto index = static_cast<uint32_t>(known - nodes_.begin());
    NodeRecord& node = known != nodes_.end() ? *known : nodes_.emplace_back();
    node.view.index = index;
    node.view.revision = ++view_.node_revision;
    show(object, node.view);
    node.allocatable.clear();
    add_amounts(object["status"]["allocatable"], node.allocatable);
    publish();
    return node.view;
  }

  /// Gives the node so many cards of one model, in place of any that it had. A pod takes one slot of a card.
  void set_cards(const Node& node, std::string_view count_resource, std::string_view model, uint32_t count) {
    constexpr int32_t slots = 10;
    NodeRecord& own = nodes_.at(node.index);
    own.inventory.count_resource = resource(count_resource);
    own.cards.clear();
    for (uint32_t i = 0; i < count; ++i) {
      CardRecord& card = own.cards.emplace_back(CardRecord{concat(node.name, "-", i), std::string(model)});
      card.spec = {.struct_size = sizeof card.spec,
                   .healthy = 1,
                   .id = to_abi(card.id),
                   .slots = slots,
                   .index = static_cast<int32_t>(i),
                   .model = to_abi(card.model)};
    }
    publish();
  }

  /// Adds a waiting pod. It requests the limits of its containers, or else their requests.
  const Pod& add_pod(std::string_view json) {
    const Value object = store_.parse(json);
    const Value metadata = object["metadata"];
    PodRecord& pod = pods_.emplace_back();
    show(object, pod.view);
    pod.uid = metadata["uid"] ? std::string(metadata["uid"].text()) : concat("uid-", pod.view.name);
    pod.view.uid = to_abi(pod.uid);
    pod.view.namespace_name = to_abi(metadata["namespace"] ? metadata["namespace"].text() : "default");
    pod.view.priority = parse_integer<int32_t>(object["spec"]["priority"].text()).value_or(0);
    pod.view.time_limit = object["spec"]["activeDeadlineSeconds"].integer().value_or(0) * 1000;
    pod.request.set(SCORIA_PODS, Quantity(1));
    for (const Value container : object["spec"]["containers"]) {
      Resources own;
      add_amounts(container["resources"]["limits"], own);
      add_amounts(container["resources"]["requests"], own);
      pod.request.add(own);
    }
    pod.job = {.struct_size = sizeof(Job),
               .priority = pod.view.priority,
               .id = pods_.size(),
               .namespace_name = pod.view.namespace_name,
               .name = pod.view.name,
               .queue = queue_list_[1],
               .created = view_.now,
               .min_member = 1,
               .role_count = 1,
               .roles = &pod.role,
               .namespace_reserved = nothing_.raw(),
               .pods = &pod.pointer,
               .pod_count = 1};
    publish();
    return pod.view;
  }

  Resource resource(std::string_view name) {
    const auto id = static_cast<Resource>(std::ranges::find(resources_, name) - resources_.begin());
    if (id == resources_.size()) {
      resources_.emplace_back(name);
      publish_columns();
    }
    return id;
  }
  std::string_view resource_name(Resource id) const { return resources_.at(id); }

  /// Reads a Kubernetes quantity in the resource's unit, rounding up.
  static std::optional<Quantity> quantity(Resource id, std::string_view spelling) {
    const size_t end = std::min(spelling.find_first_not_of("0123456789."), spelling.size());
    const std::string digits(spelling.substr(0, end));
    const std::string_view suffix = spelling.substr(end);
    char* stop = nullptr;
    long double amount = std::strtold(digits.c_str(), &stop) * (id == SCORIA_CPU ? 1000 : 1);
    if (digits.empty() || *stop != '\0') return std::nullopt;
    if (suffix == "m") {
      amount /= 1000;
    } else if (!suffix.empty()) {
      const bool is_binary = suffix.substr(1) == "i";
      const size_t power = std::string_view(is_binary ? "KMGTP" : "kMGTP").find(suffix[0]);
      if (power == std::string_view::npos || (suffix.size() > 1 && !is_binary)) return std::nullopt;
      amount *= std::pow(is_binary ? 1024.0L : 1000.0L, static_cast<long double>(power + 1));
    }
    // A decimal fraction may come out a trifle above the whole number that it stands for.
    return Quantity(static_cast<int64_t>(std::min(std::ceil(amount - 1e-9L), 9e18L)));
  }

 protected:
  ~FakeCluster() = default;

  /// With a null node, the pod waits again.
  void move(const Pod& pod, const Node* node, std::vector<uint32_t> cards) {
    PodRecord& own = pods_.at(pod.job->id - 1);
    own.view.node = node;
    own.view.scheduled = node != nullptr ? view_.now : 0;
    own.cards = std::move(cards);
    publish();
  }
  void set_time(int64_t time) { view_.now = time; }
  JsonStore& store() { return store_; }

 private:
  struct CardRecord {
    std::string id;
    std::string model;
    scoria_card_spec spec{};
    std::vector<scoria_tenant> tenants;
  };

  struct NodeRecord {
    Node view{.struct_size = sizeof(Node), .ready = 1};
    Resources allocatable;
    std::vector<const Pod*> pods;
    std::deque<CardRecord> cards;
    std::vector<scoria_card> card_views;
    std::vector<const scoria_card_spec*> specs;
    scoria_inventory inventory{.struct_size = sizeof(scoria_inventory), .node = &view};
    const scoria_inventory* inventory_pointer = &inventory;
  };

  struct PodRecord {
    Resources request;
    Job job{};
    Pod view{.struct_size = sizeof(Pod),
             .job = &job,
             .request = request.raw(),
             .charge = request.raw(),
             .subgroup = SCORIA_NO_SUBGROUP};
    const Pod* pointer = &view;
    scoria_role role{};
    std::string uid;
    std::vector<uint32_t> cards;
  };

  template <typename View>
  static void show(Value object, View& view) {
    view.name = to_abi(object["metadata"]["name"].text());
    view.object = object.raw();
    view.labels = object["metadata"]["labels"].raw();
    view.annotations = object["metadata"]["annotations"].raw();
    view.spec = object["spec"].raw();
  }

  void add_amounts(Value list, Resources& amounts) {
    for (const Value item : list) {
      const Resource id = resource(item.key());
      const std::optional<Quantity> amount = quantity(id, item.text());
      if (!amount) throw std::invalid_argument(concat(item.key(), ": \"", item.text(), "\" is no quantity"));
      amounts.set(id, *amount);
    }
  }

  /// Works out every list and sum afresh.
  void publish() {
    allocated_.clear();
    total_.clear();
    node_list_.clear();
    for (NodeRecord& node : nodes_) {
      node.pods.clear();
      for (CardRecord& card : node.cards) card.tenants.clear();
    }
    for (PodRecord& pod : pods_) publish(pod);
    for (NodeRecord& node : nodes_) publish(node);
    view_.nodes = node_list_.data();
    view_.node_count = static_cast<uint32_t>(node_list_.size());
    publish_columns();
  }

  void publish(PodRecord& pod) {
    const bool runs = pod.view.node != nullptr;
    pod.role.started = pod.job.started = runs ? 1 : 0;
    pod.role.waiting = pod.job.waiting = runs ? 0 : 1;
    pod.job.allocated = runs ? pod.request.raw() : nothing_.raw();
    if (!runs) return;
    allocated_.add(pod.request);
    NodeRecord& node = nodes_.at(pod.view.node->index);
    node.pods.push_back(&pod.view);
    for (const uint32_t card : pod.cards)
      node.cards.at(card).tenants.push_back({.pod = &pod.view, .slots = 1});
  }

  void publish(NodeRecord& node) {
    node_list_.push_back(&node.view);
    total_.add(node.allocatable);
    node.card_views.clear();
    node.specs.clear();
    for (const CardRecord& card : node.cards) {
      const auto tenants = static_cast<uint32_t>(card.tenants.size());
      node.card_views.push_back({.slots = card.spec.slots,
                                 .healthy = 1,
                                 .used_slots = static_cast<int32_t>(tenants),
                                 .tenant_count = tenants,
                                 .tenants = card.tenants.data()});
      node.specs.push_back(&card.spec);
    }
    node.inventory.card_count = static_cast<uint32_t>(node.cards.size());
    node.inventory.cards = node.card_views.data();
    node.inventory.specs = node.specs.data();
    node.view.inventories = &node.inventory_pointer;
    node.view.inventory_count = node.cards.empty() ? 0 : 1;
    node.view.pods = node.pods.data();
    node.view.pod_count = static_cast<uint32_t>(node.pods.size());
  }

  void publish_columns() {
    columns_.assign(2 * resources_.size(), std::vector<int64_t>(nodes_.size()));
    column_list_.clear();
    for (const std::vector<int64_t>& column : columns_) column_list_.push_back(column.data());
    view_.allocatable = column_list_.data();
    view_.used = column_list_.data() + resources_.size();
    for (const NodeRecord& node : nodes_) {
      for (const auto [id, amount] : node.allocatable) columns_[id][node.view.index] = amount.units();
      for (const Pod* pod : node.pods) {
        for (const auto [id, amount] : Amounts(pod->request))
          columns_[resources_.size() + id][node.view.index] += amount.units();
      }
    }
  }

  JsonStore store_;
  std::deque<std::string> resources_{"cpu", "memory", "pods"};
  Resources nothing_;
  Resources allocated_;
  Resources total_;
  std::array<Queue, 2> queues_{};
  std::array<const Queue*, 2> queue_list_{&queues_.front(), &queues_.back()};
  std::deque<NodeRecord> nodes_;
  std::deque<PodRecord> pods_;
  std::vector<const Node*> node_list_;
  std::vector<std::vector<int64_t>> columns_;  ///< Those of what is allocatable come before those of its use.
  std::vector<const int64_t*> column_list_;
  Cluster view_{.struct_size = sizeof(Cluster),
                .queues = queue_list_.data(),
                .queue_count = 2,
                .total = total_.raw(),
                .now = start_time};
};

}  // namespace scoria::test
