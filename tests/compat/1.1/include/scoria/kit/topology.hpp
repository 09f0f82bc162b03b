// Counts of pods by node and by topology domain, for rules that look beyond one node.
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "scoria/kit/node_memo.hpp"
#include "scoria/kit/pod_selector.hpp"

namespace scoria {

/// By node index, a number that rises whenever the node's pods change.
using PodRevisions = std::vector<uint32_t>;

/// How many pods of some kind each node has. A node is counted when it is asked about, and again only after
/// its pods have changed, so a placement costs the same however many of these exist.
class Census {
 public:
  using Test = std::function<bool(const Pod&)>;

  Census(const Cluster& cluster, const PodRevisions& revisions, Test test)
      : cluster_(cluster), revisions_(revisions), test_(std::move(test)) {}

  int32_t on(uint32_t node) {
    if (node >= revisions_.size() || cluster_.nodes[node] == nullptr) return 0;
    if (node >= entries_.size()) entries_.resize(revisions_.size());
    Entry& entry = entries_[node];
    if (entry.revision != revisions_[node]) {
      entry = {revisions_[node], 0};
      for (const Pod* pod : pods_on(*cluster_.nodes[node])) entry.count += test_(*pod) ? 1 : 0;
    }
    return entry.count;
  }

 private:
  struct Entry {
    uint32_t revision = 0;
    int32_t count = 0;
  };

  const Cluster& cluster_;
  const PodRevisions& revisions_;
  Test test_;
  std::vector<Entry> entries_;
};

/// Numbers the values that nodes have for one label.
class Topology {
 public:
  static constexpr uint32_t no_domain = 0;

  Topology(const Cluster& cluster, std::string_view key) : cluster_(cluster), key_(key), domains_(cluster) {}

  const std::string& key() const { return key_; }

  uint32_t domain_of(uint32_t node) {
    if (revision_ != cluster_.node_revision) forget_unused();
    return domains_.get(node, [this](const Node& changed) { return read_label(changed); });
  }

 private:
  /// Host names come and go with their nodes. Numbers change only along with the nodes, never in a batch.
  void forget_unused() {
    revision_ = cluster_.node_revision;
    if (numbers_.size() <= 2 * size_t{cluster_.node_count}) return;
    numbers_.clear();
    domains_.clear();
  }

  uint32_t read_label(const Node& node) {
    const Value label = Value(node.labels)[key_];
    if (label.raw() == nullptr) return no_domain;
    return numbers_.try_emplace(std::string(label.text()), static_cast<uint32_t>(numbers_.size() + 1))
        .first->second;
  }

  const Cluster& cluster_;
  std::string key_;
  uint64_t revision_ = 0;
  NodeMemo<uint32_t> domains_;
  std::unordered_map<std::string, uint32_t> numbers_;
};

/// Pods by domain, for one batch.
class DomainCounts {
 public:
  explicit DomainCounts(Topology& topology) : topology_(&topology) {}

  DomainCounts(Topology& topology, Census& census, uint32_t node_count) : topology_(&topology) {
    for (uint32_t node = 0; node < node_count; ++node) {
      if (const int32_t count = census.on(node); count > 0) add(node, count);
    }
  }

  /// A node without the label counts for nothing.
  void add(uint32_t node, int32_t count) {
    const uint32_t domain = topology_->domain_of(node);
    if (domain == Topology::no_domain) return;
    if (domain >= counts_.size()) counts_.resize(2 * size_t{domain}, unseen);
    if (counts_[domain] == unseen) {
      counts_[domain] = 0;
      ++domains_;
    }
    counts_[domain] += count;
  }

  bool covers(uint32_t node) const { return topology_->domain_of(node) != Topology::no_domain; }

  /// In the node's domain.
  int32_t around(uint32_t node) const {
    if (domains_ == 0) return 0;
    const uint32_t domain = topology_->domain_of(node);
    return domain < counts_.size() && counts_[domain] != unseen ? counts_[domain] : 0;
  }

  /// Both are over the domains that a node was added to.
  int32_t domains() const { return domains_; }
  int32_t lowest() const { return domains_ > 0 ? std::ranges::min(counts_) : 0; }

 private:
  static constexpr int32_t unseen = INT32_MAX;

  Topology* topology_;
  std::vector<int32_t> counts_;
  int32_t domains_ = 0;
};

/// One for each plugin, which passes on what it observes. Shapes share the censuses and topologies.
class Surroundings {
 public:
  explicit Surroundings(Host host) : cluster_(host.cluster()) {}

  const Cluster& cluster() const { return cluster_; }
  const Namespaces& namespaces() const { return namespaces_; }

  void observe_placement(const scoria_placement_args& placement) {
    const uint32_t node = placement.node->index;
    if (node >= revisions_.size()) revisions_.resize(size_t{node} + 1);
    ++revisions_[node];
  }

  /// Whether its labels changed.
  bool observe_namespace(const scoria_object_args& change) {
    if (!namespaces_.observe(change)) return false;
    for (uint32_t& revision : revisions_) ++revision;
    return true;
  }

  /// For a verdict on each node that depends only on the node's object and on these values.
  std::shared_ptr<NodeMemo<Reason>> verdicts(std::string_view rule, std::initializer_list<Value> inputs) {
    std::string identity(rule);
    for (const Value input : inputs) append_identity(identity, input);
    return share(verdicts_, identity);
  }

  std::shared_ptr<Topology> topology(std::string_view key) {
    return share(topologies_, std::string(key), key);
  }

  /// Tests with equal identities must pass the same pods.
  std::shared_ptr<Census> census(const std::string& identity, Census::Test test) {
    return share(censuses_, identity, revisions_, std::move(test));
  }

  /// Of the pods that match every one of these.
  std::shared_ptr<Census> census(std::vector<PodSelector> selectors) {
    std::string identity = "all of ";
    for (const PodSelector& selector : selectors) identity += selector.identity();
    return census(identity, [this, all = std::move(selectors)](const Pod& pod) {
      return std::ranges::all_of(all,
                                 [&](const PodSelector& each) { return each.matches(pod, namespaces_); });
    });
  }

 private:
  template <typename Item>
  struct Table {
    std::unordered_map<std::string, std::shared_ptr<Item>> items;
    size_t sweep_at = 0;
  };

  static void append_identity(std::string& identity, Value value) {
    identity += concat(" ", value.kind(), " ", value.size(), " ", value.text().size(), " ", value.text());
    for (const Value child : value) {
      identity += concat(" ", child.key().size(), " ", child.key());
      append_identity(identity, child);
    }
  }

  /// A few outlive their shapes, for the next pod like them.
  template <typename Item, typename... Arguments>
  std::shared_ptr<Item> share(Table<Item>& table, const std::string& identity, Arguments&&... arguments) {
    constexpr size_t spare = 64;
    if (const auto known = table.items.find(identity); known != table.items.end()) return known->second;
    if (table.items.size() >= table.sweep_at) {
      std::erase_if(table.items, [](const auto& entry) { return entry.second.use_count() == 1; });
      table.sweep_at = 2 * table.items.size() + spare;
    }
    return table.items[identity] = std::make_shared<Item>(cluster_, std::forward<Arguments>(arguments)...);
  }

  const Cluster& cluster_;
  Namespaces namespaces_;
  PodRevisions revisions_;
  Table<Topology> topologies_;
  Table<Census> censuses_;
  Table<NodeMemo<Reason>> verdicts_;
};

/// The pods that an affinity term is about, and the label that groups their nodes.
struct Neighbours {
  std::shared_ptr<Topology> topology;
  std::shared_ptr<Census> census;

  DomainCounts count(const Cluster& cluster) const { return {*topology, *census, cluster.node_count}; }
};

}  // namespace scoria
