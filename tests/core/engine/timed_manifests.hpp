// Short ways to write clusters of GPU nodes whose pods have run times.
#pragma once

#include "core/engine/manifests.hpp"

namespace scoria::host {

constexpr Millis minute = 60'000;
constexpr Millis hour = 60 * minute;
/// Kubernetes gives a pod this long to stop, unless the pod says otherwise.
constexpr Millis default_grace = 30'000;

constexpr std::string_view default_config = "extends = 'default'\n";
constexpr std::string_view no_eviction =
    "extends = 'default'\n[scheduler]\nactions = ['enqueue', 'allocate']\n";

inline std::string gpu_node(std::string_view name, std::string_view metadata = "") {
  return node_yaml(name, concat("cpu: 64, ", gpus(8)), metadata);
}

/// It is a member of a pod's spec.
inline std::string limited_to(Millis limit) {
  return concat("activeDeadlineSeconds: ", limit / 1000);
}

/// It is a member of an object's metadata.
inline std::string annotated(std::string_view key, std::string_view value) {
  return concat("annotations: {", key, ": '", value, "'}");
}

/// It is a member of a pod's metadata.
inline std::string owned_by(std::string_view kind, std::string_view name) {
  return concat("ownerReferences: [{apiVersion: ", kind == "DaemonSet" ? "apps/v1" : "example.com/v1",
                ", kind: ", kind, ", name: ", name, ", uid: ", name, ", controller: true}]");
}

inline std::string annotated_queue(std::string_view name, std::string_view annotations,
                                   std::string_view spec = "") {
  return concat("---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: ", name,
                ", annotations: {", annotations, "}}, spec: {", spec, "}}\n");
}

inline Millis now_of(TestCluster& cluster) {
  return cluster.simulation().cluster().now();
}

/// Lets the time pass, and tells what the engine then does.
inline Effect after(TestCluster& cluster, Millis duration) {
  cluster.advance(duration);
  return {cluster};
}

}  // namespace scoria::host
