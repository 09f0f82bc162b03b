// Describes what became of a cluster's pods, groups and queues, in the terms that reports use.
#pragma once

#include "core/model/cluster.hpp"
#include "core/model/decision.hpp"

namespace scoria::host {

enum class Fate : uint8_t {
  Running,  ///< It came with a node.
  Bound,
  Pending,
  Evicted,
  Ended,  ///< Its time ran out while the clock of a simulation ran.
};

constexpr std::string_view name_of(Fate fate) {
  return std::to_array<std::string_view>(
      {"running", "bound", "pending", "evicted", "ended"})[static_cast<size_t>(fate)];
}

struct DeviceOutcome {
  std::string container;
  std::string backend;
  std::string id;
  int32_t memory_mib = 0;
  int32_t cores = 0;
};

struct PodOutcome {
  std::string namespace_name;
  std::string name;
  std::string queue;  ///< Another scheduler's pod has no queue.
  Fate fate = Fate::Pending;
  std::string node;
  std::vector<DeviceOutcome> devices;
  Document annotations;            ///< The pod's Binding carried these, if any.
  std::string reason;              ///< Why it waits, was evicted or has ended.
  std::optional<Millis> bound_at;  ///< It is set for a pod that was bound while the clock ran.
};

struct GroupOutcome {
  std::string namespace_name;
  std::string name;
  std::string queue;
  GroupPhase phase = GroupPhase::Pending;
  int32_t min_member = 0;
  int32_t placed = 0;
  std::string reason;  ///< Why it cannot start.
};

/// Amounts are pairs of a resource and a quantity, in name order.
struct QueueOutcome {
  std::string name;
  StringPairs allocated;
  StringPairs inqueue;
  StringPairs deserved;
  std::string problem;
};

struct Outcome {
  std::vector<PodOutcome> pods;
  std::vector<GroupOutcome> groups;
  std::vector<QueueOutcome> queues;
};

/// The cards that the pod holds.
std::vector<DeviceOutcome> devices_of(const Pod& pod, const Cluster& cluster);

std::string why_it_waits(const Pod& pod);

/// The jobs that have a PodGroup, by namespace and name.
std::vector<GroupOutcome> groups_of(const Cluster& cluster);

/// The queues that exist, by name.
std::vector<QueueOutcome> queues_of(const Cluster& cluster);

/// Returns "namespace/name" for the outcome of a pod or a group.
template <typename Object>
std::string full_name(const Object& object) {
  return object.namespace_name + "/" + object.name;
}

}  // namespace scoria::host
