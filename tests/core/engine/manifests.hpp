// Short ways to write the clusters of these tests.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/test_cluster.hpp"

namespace scoria::host {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view on_a = "nodeName: a";

/// priority, gang, predicates and the nvidia backend, after these [scheduler] keys and with these plugins.
inline std::string config_with(std::initializer_list<std::string_view> plugins,
                               std::string_view settings = "") {
  std::string toml = concat("[scheduler]\n", settings, "\n[[device]]\nname = 'nvidia'\n");
  for (const auto& names :
       {std::initializer_list<std::string_view>{"priority", "gang", "predicates"}, plugins}) {
    for (const std::string_view name : names) toml += concat("[[plugin]]\nname = '", name, "'\n");
  }
  return toml;
}

inline std::string gpus(int count) {
  return concat("nvidia.com/gpu: ", count);
}

/// Pods name-0, name-1 and so on.
inline std::string pods_yaml(std::string_view name, int count, std::string_view limits,
                             std::string_view metadata = "", std::string_view spec = "") {
  std::string yaml;
  for (int i = 0; i < count; ++i) yaml += pod_yaml(concat(name, "-", i), limits, metadata, spec);
  return yaml;
}

/// A PodGroup and its pods.
inline std::string gang_yaml(std::string_view name, int count, std::string_view limits,
                             std::string_view group_spec, std::string_view pod_spec = "") {
  return group_yaml(name, group_spec) + pods_yaml(name, count, limits, in_group(name), pod_spec);
}

inline std::string with_phase(std::string yaml, std::string_view phase) {
  return yaml.insert(yaml.rfind('}'), concat(", status: {phase: ", phase, "}"));
}

inline std::string class_yaml(std::string_view name, int value, std::string_view more = "") {
  return concat("---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: ", name,
                "}, value: ", value, ", ", more, "}\n");
}

/// One member of a HyperNode, by name.
inline std::string member_yaml(std::string_view type, std::string_view name) {
  return concat("{type: ", type, ", selector: {exactMatch: {name: ", name, "}}}");
}

/// Its tier is named tier-1, tier-2 and so on.
inline std::string hypernode_yaml(std::string_view name, int64_t tier, std::string_view members) {
  return concat("---\n{apiVersion: topology.volcano.sh/v1alpha1, kind: HyperNode, metadata: {name: ", name,
                "}, spec: {tier: ", tier, ", tierName: tier-", tier, ", members: [", members, "]}}\n");
}

/// A node that shares its cards of 16000 MiB, named name-0, name-1 and so on.
inline std::string sharing_node_yaml(std::string_view name, int cards, int memory = 16000) {
  std::string list;
  for (int i = 0; i < cards; ++i) list += concat(name, "-", i, ",10,", memory, ",100,NVIDIA A10,0,true:");
  return node_yaml(name, concat("cpu: 64, nvidia.com/gpu: ", 10 * cards),
                   concat("annotations: {hami.io/node-nvidia-register: '", list, "'}"));
}

/// The names of the pods that these decisions bind or evict, in order.
template <typename Item>
std::vector<std::string> names_in(const std::vector<Decision>& decisions, std::vector<Item> Decision::*list) {
  std::vector<std::string> names;
  for (const Decision& decision : decisions) {
    for (const Item& item : decision.*list) names.push_back(item.pod.name);
  }
  return names;
}

/// Applies the manifests, settles, and tells what that did.
struct Effect {
  Effect(TestCluster& cluster, const std::string& yaml = "") {
    if (!yaml.empty()) cluster.apply(yaml);
    const std::vector<Decision> decisions = cluster.settle();
    bound = names_in(decisions, &Decision::binds);
    evicted = names_in(decisions, &Decision::evictions);
  }

  std::vector<std::string> bound;
  std::vector<std::string> evicted;
};

inline void given(TestCluster& cluster, const std::string& yaml) {
  cluster.apply(yaml);
  cluster.settle();
}

}  // namespace scoria::host
