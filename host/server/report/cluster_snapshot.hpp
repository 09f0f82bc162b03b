// Takes a compact copy of what people and dashboards see of a cluster. It is quick to take and points at
// nothing in the cluster, so the slow work of formatting it can be done on another thread.
#pragma once

#include <memory_resource>

#include "core/model/cluster.hpp"

namespace scoria::host {

class ClusterSnapshot {
 public:
  /// An index that refers to nothing.
  static constexpr int32_t none = -1;

  enum class Depth : uint8_t { WithPods, WithoutPods };

  struct ResourceEntry {
    std::string_view name;
    Unit unit;
    bool counts_cards;
  };

  struct QueueEntry {
    std::string_view name;
    int32_t parent = none;
    bool exists = false;  ///< A queue that only a job names does not exist.
    bool fifo = false;
    int32_t weight = 1;
    std::string_view problem;
    Resources allocated;
    Resources reserved;
    Resources demand;
    Resources deserved;
    Resources guarantee;
    Resources capability;
  };

  struct Use {
    Resource resource;
    Quantity used;
    Quantity allocatable;
  };

  struct NodeEntry {
    std::string_view name;
    bool ready;
    bool cordoned;
    std::string_view problem;  ///< The problem is with the node's cards.
    std::span<const Use> uses;
  };

  struct CardEntry {
    int32_t node;
    ChipIndex chip;
    int32_t index;  ///< This is the card's index on its node.
    std::string_view id;
    std::string_view model;  ///< The chip's name, if its node gives none.
    scoria_card state;       ///< Its `tenants` are left out.
  };

  struct ChipEntry {
    std::string_view name;
    Resource count;
  };

  /// A pod that takes room on a node.
  struct PodEntry {
    std::string_view namespace_name;
    std::string_view name;
    int32_t node;
    int32_t queue;
    PodState state;
  };

  struct Tenant {
    int32_t pod;
    int32_t card;
    int32_t memory;
    int32_t cores;
  };

  /// The pods of one job that wait for one reason. A PodGroup may wait without any.
  struct Cause {
    SharedPendingReason pending_reason;
    int32_t pods;
    std::string_view first_pod;
  };

  /// What a job's Reservation tells people.
  struct ReservedStart {
    std::optional<Millis> time;  ///< It is 0 if only borrowers have yet to leave.
    bool promised;
    std::vector<std::string_view> nodes;
    Quantity cards;  ///< It will take so many thousandths, whether they are free yet or not.
  };

  struct WaitingJob {
    std::string_view namespace_name;
    std::string_view name;  ///< The name is the PodGroup's, or else a waiting pod's.
    bool has_group;
    bool whole;  ///< It runs, and only pods beyond its minimum wait.
    int32_t queue;
    int32_t placed;
    int32_t min_member;
    int32_t priority;
    Millis created;
    std::vector<Cause> causes;
    std::span<const std::string_view> pod_names;  ///< They are those that wait.
    std::optional<ReservedStart> reservation;
  };

  /// A Volcano PodGroup that has pods on nodes.
  struct StartedGroup {
    std::string_view namespace_name;
    std::string_view name;
    int32_t queue;
    Millis created;
    Millis last_scheduled;
  };

  /// Without pods, `pods`, `tenants`, `started` and the jobs' `pod_names` stay empty.
  explicit ClusterSnapshot(const Cluster& cluster, Depth depth = Depth::WithPods);

  /// The name is empty unless the queue exists.
  std::string_view queue_name(int32_t queue) const {
    return queue != none && queues[static_cast<size_t>(queue)].exists
               ? queues[static_cast<size_t>(queue)].name
               : "";
  }
  std::string_view node_name(int32_t node) const { return nodes[static_cast<size_t>(node)].name; }

  Millis now;
  bool deciding = true;                  ///< Otherwise it has tried no job, as on standby.
  std::vector<ResourceEntry> resources;  ///< The index is a Resource.
  std::vector<ChipEntry> chips;          ///< The index is a ChipIndex.
  Resources total;
  std::vector<QueueEntry> queues;  ///< The tree depth first, with children by name; then those outside it.
  std::vector<NodeEntry> nodes;    ///< Those of this instance's pool.
  std::vector<CardEntry> cards;    ///< Node after node.
  std::vector<PodEntry> pods;
  std::vector<Tenant> tenants;
  std::vector<WaitingJob> waiting;
  std::vector<StartedGroup> started;
  int64_t pending_pods = 0;  ///< Gated pods do not count.

 private:
  class Builder;

  std::pmr::monotonic_buffer_resource memory_;  ///< Every view and span points into it.
};

}  // namespace scoria::host
