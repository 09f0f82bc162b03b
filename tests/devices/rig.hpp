// The real backends, loader and engine, fed with nodes and pods that a test writes in a line.
#pragma once

#include <gmock/gmock.h>

#include <map>

#include "support/test_cluster.hpp"

namespace scoria::device_test {

using Pairs = std::map<std::string, std::string>;
using Kind = host::ContainerKind;

/// The rig's clock, in the two forms that annotations have.
constexpr std::string_view now_seconds = "1787220900";
constexpr std::string_view now_nanoseconds = "1787220900000000000";

/// The right side wins.
Pairs operator+(Pairs pairs, const Pairs& more);

struct NodeSpec {
  Pairs resources;  ///< Capacity and allocatable.
  Pairs annotations;
  Pairs labels;
  std::string name = "n1";
  Pairs allocatable;  ///< Where it differs from capacity.
};

struct ContainerSpec {
  Pairs limits;
  Kind kind = Kind::Main;
};

struct PodSpec {
  std::vector<ContainerSpec>
      containers;  ///< Init containers first. The last is "main", the others "c<index>".
  Pairs annotations;
  Pairs labels;
  std::string name;  ///< The rig picks one if this is empty.
  std::string node;
  std::string status = "{}";
};

/// As pod_yaml() takes them.
std::string to_yaml(const Pairs& limits);

/// A pod of one container.
PodSpec asking(const Pairs& limits, const Pairs& annotations = {});

struct Outcome {
  PodSpec pod;  ///< As the API server has it after the Binding.
  Pairs written;
  Pairs labels;
  bool needs_quiet_node = false;
  std::vector<std::string> cards;  ///< Ids, one for each grant.
  std::string reason;              ///< Empty if it is bound.

  std::string operator[](const std::string& key) const;
};

/// A configuration with one backend.
std::string backend(std::string_view name, std::string_view arguments = "");
std::string every_backend();

class Rig {
 public:
  explicit Rig(const std::string& toml = every_backend());
  explicit Rig(const NodeSpec& node, const std::string& toml = every_backend());

  void add(const NodeSpec& node);
  /// Tells the engine of the pod, but schedules nothing.
  const host::Pod& add(PodSpec pod);
  void add_object(const std::string& yaml) { test_.apply(yaml); }
  void remove(const std::string& pod) { test_.remove(host::pod_yaml(pod, "")); }

  /// Schedules the pod. One that has to wait is deleted again.
  Outcome schedule(PodSpec pod);
  Outcome place(const Pairs& limits, const Pairs& annotations = {}) {
    return schedule(asking(limits, annotations));
  }

  host::TestCluster& test() { return test_; }
  const host::Cluster& cluster() const { return cluster_; }
  const host::Chip& chip(std::string_view word) const { return cluster_.chips[index_of(word)]; }
  host::ChipHook& hook(std::string_view word) { return *test_.simulation().hooks().chips[index_of(word)]; }
  const host::Inventory& inventory(std::string_view word, std::string_view node = "n1") const;

  /// What the pod is charged of a resource.
  int64_t charge(const std::string& pod, std::string_view resource) const;

  /// Every card's usage and every placed pod's grants and charge, as text.
  std::string ledger() const;

 private:
  host::ChipIndex index_of(std::string_view word) const;

  host::TestCluster test_;
  const host::Cluster& cluster_ = test_.simulation().cluster();
  int pods_named_ = 0;
};

std::string describe(const scoria_grant& grant);

/// The annotation by which a pod chooses its card policy.
inline Pairs policy(const std::string& list) {
  return {{"hami.io/gpu-scheduler-policy", list}};
}

}  // namespace scoria::device_test
