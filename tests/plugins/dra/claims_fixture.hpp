// A small cluster in which pods ask for devices.
#pragma once

#include "core/engine/manifests.hpp"
#include "core/engine/placement/shapes.hpp"
#include "plugins/dra/manifests.hpp"

namespace scoria::host {

inline constexpr std::string_view all_of_them = "allocationMode: All";

inline std::string numa(int node) {
  return concat("attributes: {example.com/numa: {int: ", node, "}}");
}

inline std::string first_available(std::string_view first, std::string_view second) {
  return concat("{name: r, firstAvailable: [{name: x, deviceClassName: ", first,
                "}, {name: z, deviceClassName: ", second, "}]}, ");
}

/// Overrides the pool of slice_yaml().
inline std::string in_pool(std::string_view name, int slices, int generation = 1) {
  return concat("pool: {name: ", name, ", generation: ", generation, ", resourceSliceCount: ", slices, "}, ");
}

/// A claim with one result for the request r, whose members are given.
inline std::string holding_yaml(std::string_view name, std::string_view result, std::string_view status = "",
                                std::string_view allocation = "") {
  return resource_yaml("ResourceClaim", name, asking(exactly("r", "gpu")),
                       concat("allocation: {devices: {results: [{request: r, driver: gpu, ", result, "}]}, ",
                              allocation, "}, ", status));
}

/// Nodes a and b, and the classes gpu and nic.
class Claims : public testing::Test {
 protected:
  Claims() {
    cluster.apply(node_yaml("a", "cpu: 4, pods: 300", "labels: {rack: r1}") + node_yaml("b", "cpu: 4") +
                  device_class_yaml("gpu") + device_class_yaml("nic"));
  }

  const Cluster& books() { return cluster.simulation().cluster(); }
  Value status_of(std::string_view claim) { return observed_claim(books(), claim)["status"]; }

  Value result_of(std::string_view claim) {
    return status_of(claim)["allocation"]["devices"]["results"].at(0);
  }
  bool is_cached(std::string_view pod) { return !cluster.pod(pod).shape->is_volatile; }

  /// Such as "r=a/d0 r=a/d1".
  std::string held_by(std::string_view claim) {
    std::string words;
    for (const Value result : status_of(claim)["allocation"]["devices"]["results"]) {
      words += concat(words.empty() ? "" : " ", result["request"].text(), "=", result["pool"].text(), "/",
                      result["device"].text());
    }
    return words;
  }

  /// Adds a pod and a claim of this name. Returns the claim's devices, or why the pod waits.
  std::string ask(std::string_view name, std::string_view requests, std::string_view more = "") {
    given(cluster, claim_yaml(name, requests, more) + pod_yaml(name, "", metadata, claiming({name})));
    return cluster.result(name).node.empty() ? cluster.result(name).reason : held_by(name);
  }

  /// Leaves the binds open.
  Decision decide(const std::string& yaml) {
    cluster.answers_binds = false;
    cluster.apply(yaml);
    return cluster.settle().at(0);
  }

  TestCluster cluster{config_with({"capacity", "dra"})};
  std::string metadata;
};

}  // namespace scoria::host
