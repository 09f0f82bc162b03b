// Keeps the latest report of each node, and tells the host when one changes.
#pragma once

#include "node_zones.hpp"
#include "numatopology.hpp"
#include "resource_topology.hpp"
#include "scoria/hooks.hpp"

namespace scoria::numa {

/// The first covers more, so it wins on a node that has both.
constexpr std::array report_kinds = {
    scoria_api_kind{to_abi("topology.node.k8s.io/v1alpha2"), to_abi("NodeResourceTopology"),
                    to_abi("noderesourcetopologies")},
    scoria_api_kind{to_abi("nodeinfo.volcano.sh/v1alpha1"), to_abi("Numatopology"),
                    to_abi("numatopologies")}};
constexpr uint32_t resource_topology_kind = 0;

class Reports {
 public:
  explicit Reports(Host host) : host_(host) {}

  /// Throws Refusal for an object that cannot be read.
  void observe(const scoria_object_args& change) {
    const std::string name(text(change.name));
    if (const std::optional<uint32_t> node = index_of(name)) host_.filter_again(*node);
    auto& known = by_kind_.at(change.kind);
    if (change.object == nullptr) {
      known.erase(name);
      return;
    }
    // This stays if the reading fails, so that the node does not pass for one without a policy.
    NodeZones& zones = known.insert_or_assign(name, NodeZones({.readable = false})).first->second;
    zones = NodeZones(change.kind == resource_topology_kind ? read_resource_topology(host_, change.object)
                                                            : read_numatopology(host_, change.object));
  }

  void observe(const scoria_placement_args& placement) {
    for (auto& known : by_kind_) {
      const auto found = known.find(text(placement.node->name));
      if (found != known.end()) found->second.observe(host_, placement);
    }
  }

  /// It is null for a node without a report.
  const NodeZones* of(const Node& node) const {
    for (const auto& known : by_kind_) {
      if (const auto found = known.find(text(node.name)); found != known.end()) return &found->second;
    }
    return nullptr;
  }

 private:
  std::optional<uint32_t> index_of(const std::string& name) {
    const Cluster& cluster = host_.cluster();
    const auto look_up = [&]() -> std::optional<uint32_t> {
      const auto found = indexes_.find(name);
      if (found == indexes_.end() || found->second >= cluster.node_count) return std::nullopt;
      const Node* node = cluster.nodes[found->second];
      return node != nullptr && text(node->name) == name ? std::optional(found->second) : std::nullopt;
    };
    if (const std::optional<uint32_t> index = look_up(); index || indexed_ == cluster.node_revision)
      return index;
    indexed_ = cluster.node_revision;
    indexes_.clear();
    for (const Node* node : std::span(cluster.nodes, cluster.node_count)) {
      if (node != nullptr) indexes_.emplace(text(node->name), node->index);
    }
    return look_up();
  }

  Host host_;
  std::array<std::map<std::string, NodeZones, std::less<>>, report_kinds.size()> by_kind_;
  std::map<std::string, uint32_t> indexes_;
  uint64_t indexed_ = 0;  ///< The indexes are those of this node revision.
};

}  // namespace scoria::numa
