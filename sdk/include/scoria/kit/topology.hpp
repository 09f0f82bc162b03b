// Counts of pods by node and by topology domain, for rules that look beyond one node.
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "scoria/kit/pod_selector.hpp"

namespace scoria {

/// What tells a count or a domain that it may be out of date.
struct Revisions {
  std::vector<uint32_t> of_pods;  ///< By node index.
  uint64_t of_labels = 1;
};

/// How many pods of some kind each node has. A node is counted when it is asked about, and again only after
/// its pods have changed, so a placement costs the same however many of these exist.
class Census {
 public:
  using Test = std::function<bool(const Pod&)>;

  Census(const Cluster& cluster, const Revisions& revisions, Test test)
      : cluster_(cluster), revisions_(revisions), test_(std::move(test)) {}

  int32_t on(uint32_t node) {
    if (node >= revisions_.of_pods.size() || cluster_.nodes[node] == nullptr) return 0;
    if (node >= entries_.size()) entries_.resize(revisions_.of_pods.size());
    Entry& entry = entries_[node];
    if (entry.revision != revisions_.of_pods[node]) {
      entry = {revisions_.of_pods[node], 0};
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
  const Revisions& revisions_;
  Test test_;
  std::vector<Entry> entries_;
};

/// Numbers the values that nodes have for one label.
class Topology {
 public:
  static constexpr uint32_t no_domain = 0;

  Topology(const Cluster& cluster, const Revisions& revisions, std::string_view key)
      : cluster_(cluster), revisions_(revisions), key_(key) {}

  uint32_t domain_of(uint32_t node) {
    if (revision_ != revisions_.of_labels) begin_revision();
    Entry& entry = entries_[node];
    if (entry.revision != revision_) read_label(cluster_.nodes[node], entry);
    return entry.domain;
  }

 private:
  struct Entry {
    uint64_t revision = 0;
    uint32_t domain = no_domain;
    uint32_t position = 0;  ///< Where among its labels the node had the key.
    std::string value;
  };

  void begin_revision() {
    revision_ = revisions_.of_labels;
    // Host names come and go with their nodes.
    if (numbers_.size() > 2 * size_t{cluster_.node_count}) {
      numbers_.clear();
      entries_.clear();
    }
    entries_.resize(cluster_.node_count);
  }

  void read_label(const Node* node, Entry& entry) {
    entry.revision = revision_;
    const Value labels = node != nullptr ? node->labels : nullptr;
    Value label = labels.at(entry.position);
    if (label.key() != key_) {
      label = labels[key_];
      if (label.raw() == nullptr) {
        entry.domain = no_domain;
        return;
      }
      entry.position = static_cast<uint32_t>(label.raw() - labels.at(0).raw());
    }
    if (entry.domain != no_domain && label.text() == entry.value) return;
    entry.value = label.text();
    entry.domain =
        numbers_.try_emplace(entry.value, static_cast<uint32_t>(numbers_.size() + 1)).first->second;
  }

  const Cluster& cluster_;
  const Revisions& revisions_;
  std::string key_;
  uint64_t revision_ = 0;
  std::vector<Entry> entries_;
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
    if (node >= revisions_.of_pods.size()) revisions_.of_pods.resize(size_t{node} + 1);
    ++revisions_.of_pods[node];
  }

  /// Whether its labels changed.
  bool observe_namespace(const scoria_object_args& change) {
    if (!namespaces_.observe(change)) return false;
    for (uint32_t& revision : revisions_.of_pods) ++revision;
    return true;
  }

  /// Call this first in each batch: the host does not say when a node's labels change.
  void begin_batch() { ++revisions_.of_labels; }

  std::shared_ptr<Topology> topology(std::string_view key) {
    return share(topologies_, std::string(key), key);
  }

  /// Tests with equal identities must pass the same pods.
  std::shared_ptr<Census> census(const std::string& identity, Census::Test test) {
    return share(censuses_, identity, std::move(test));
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

  /// A few outlive their shapes, for the next pod like them.
  template <typename Item, typename Argument>
  std::shared_ptr<Item> share(Table<Item>& table, const std::string& identity, Argument argument) {
    constexpr size_t spare = 64;
    if (const auto known = table.items.find(identity); known != table.items.end()) return known->second;
    if (table.items.size() >= table.sweep_at) {
      std::erase_if(table.items, [](const auto& entry) { return entry.second.use_count() == 1; });
      table.sweep_at = 2 * table.items.size() + spare;
    }
    return table.items[identity] = std::make_shared<Item>(cluster_, revisions_, std::move(argument));
  }

  const Cluster& cluster_;
  Namespaces namespaces_;
  Revisions revisions_;
  Table<Topology> topologies_;
  Table<Census> censuses_;
};

/// The pods that an affinity term is about, and the label that groups their nodes.
struct Neighbours {
  std::shared_ptr<Topology> topology;
  std::shared_ptr<Census> census;

  DomainCounts count(const Cluster& cluster) const { return {*topology, *census, cluster.node_count}; }
};

}  // namespace scoria
