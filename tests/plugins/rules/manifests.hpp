// A small cluster of two zones, and short ways to write placement rules.
#pragma once

#include "core/engine/manifests.hpp"
#include "core/engine/placement/shapes.hpp"

namespace scoria::host {

inline std::string app(std::string_view name) {
  return concat("labels: {app: ", name, "}");
}

inline std::string term(std::string_view name, std::string_view key, std::string_view more = "") {
  return concat("{topologyKey: ", key, ", labelSelector: {matchLabels: {app: ", name, "}}, ", more, "}");
}

inline std::string spread(std::string_view name, std::string_view key, std::string_view more = "") {
  return concat("topologySpreadConstraints: [", term(name, key, concat("maxSkew: 1, ", more)), "]");
}

/// Nodes a1 and a2 in zone a, b1 in zone b, and one without labels.
class Zones : public testing::Test {
 protected:
  explicit Zones(const std::string& toml) : cluster(toml) {
    for (const std::string_view name : {"a1", "a2", "b1"})
      cluster.apply(node_yaml(name, "cpu: 4", concat("labels: {host: ", name, ", zone: ", name[0], "}")));
    cluster.apply(node_yaml("bare", "cpu: 4"));
  }

  /// Another scheduler's pod, which requests nothing.
  void run(std::string_view name, std::string_view node, std::string_view metadata,
           std::string_view spec = "") {
    cluster.apply(pod_yaml(name, "", metadata, concat("schedulerName: other, nodeName: ", node, ", ", spec)));
  }

  /// The nodes that fit such a pod, the best first.
  std::vector<NodeScores> ranking(std::string_view metadata, std::string_view spec) {
    cluster.settle();
    cluster.apply(pod_yaml("probe", "cpu: 1", metadata, spec));
    const Diagnosis diagnosis =
        cluster.simulation().engine().explain(cluster.pod("probe").object.meta.uid).value();
    cluster.remove_pod("probe");
    return diagnosis.best;
  }

  std::string fitting(std::string_view metadata, std::string_view spec = "") {
    std::string names;
    for (const NodeScores& each : ranking(metadata, spec))
      names += concat(names.empty() ? "" : " ", each.node);
    return names;
  }

  TestCluster cluster;
};

}  // namespace scoria::host
