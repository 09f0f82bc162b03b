// The real engine, loader and plugins, driven by YAML. Link scoria_test_support.
//
//   TestCluster cluster(R"(extends = "default")");
//   cluster.apply(node_yaml("a", "cpu: 4") + pod_yaml("p", "cpu: 1"));
//   cluster.settle();
//   EXPECT_EQ(cluster.result("p").node, "a");
#pragma once

#include "tools/simulate/simulation.hpp"

namespace scoria::host {

/// A name is "namespace/name", or "name" in the default namespace. Looking up what is not there throws.
class TestCluster {
 public:
  enum class Mode : uint8_t { Fast, Slow };

  explicit TestCluster(std::string_view toml, Mode mode = Mode::Fast);

  /// None of these four steps the engine.
  void apply(std::string yaml);
  void remove(std::string yaml);  ///< It needs only apiVersion, kind and metadata.
  void remove_pod(std::string_view name);
  void advance(Millis duration);

  /// Steps until the engine rests, and returns the decisions that were not empty.
  std::vector<Decision> settle();

  bool has_pod(std::string_view name) const;
  const Pod& pod(std::string_view name) const;
  /// By the name of its PodGroup. For an implicit group, use pod(name).job.
  const Job& job(std::string_view name, GroupApi api = GroupApi::Volcano) const;
  const Queue& queue(std::string_view name) const;
  const Node& node(std::string_view name) const;

  /// As `simulate` would report the pod. It knows evicted pods too.
  PodOutcome result(std::string_view name) const;

  /// Spelled as a quantity, and "0" if it is not listed.
  std::string amount(Amounts amounts, std::string_view resource) const;

  Simulation& simulation() { return simulation_; }

  /// What settle() does with decisions. Without answers, pods stay Binding or Terminating.
  bool answers_binds = true;
  bool answers_evictions = true;

  /// All that settle() has seen.
  std::vector<WarningEvent> warnings;

 private:
  Simulation simulation_;
};

/// Documents that can be joined with +. Arguments are members of a YAML flow mapping, such as
/// "cpu: 4, memory: 1Gi". A node has room for 110 pods unless it says otherwise.
std::string node_yaml(std::string_view name, std::string_view allocatable, std::string_view metadata = "",
                      std::string_view spec = "");
std::string pod_yaml(std::string_view name, std::string_view limits, std::string_view metadata = "",
                     std::string_view spec = "");
std::string group_yaml(std::string_view name, std::string_view spec);
std::string queue_yaml(std::string_view name, std::string_view spec);

/// Metadata for pod_yaml().
std::string in_group(std::string_view name);
std::string in_queue(std::string_view name);

}  // namespace scoria::host
