// What the engine is told. Every string_view points into the object's own document, or at a constant.
#pragma once

#include <array>
#include <variant>

#include "base/json/document.hpp"
#include "base/time.hpp"
#include "core/model/resource_table.hpp"
#include "core/model/rules.hpp"
#include "core/model/run_time.hpp"
#include "core/model/selection.hpp"
#include "scoria/amounts.hpp"

namespace scoria::host {

struct Meta {
  Document document;
  std::string_view namespace_name;  ///< A cluster-wide object has no namespace.
  std::string_view name;
  std::string uid;
  Millis created = 0;
};

struct NodeObject {
  Meta meta;
  Resources allocatable;  ///< Resources that are listed as zero are kept.
  bool ready = true;
  bool cordoned = false;
  RuleSet rules;  ///< Cordon, and taints that keep pods off.
};

/// The order is that of SCORIA_EVICT_*.
enum class EvictionKind : uint8_t { Preemption, Reclaim, Rollback, Move, Borrower, Maintenance, Proposal };

enum class PodPhase { Pending, Running, Succeeded, Failed };
enum class ContainerKind : uint8_t { Init, Sidecar, Main };

/// The keys that a Binding adds to a pod's annotations.
constexpr std::string_view queue_time_limit_key = "scoria/time-limit-seconds";
constexpr std::string_view moved_for_key = "scoria/moved-for";

/// Which API a pod group belongs to. Equal names in two of them are different groups.
enum class GroupApi : uint8_t { Volcano, Coscheduling, Kubernetes, Workload };

/// What sets one API's PodGroup apart from the others.
struct GroupKind {
  GroupApi api;
  std::string_view api_version;
  std::string_view plural = "podgroups";
  std::string_view key_prefix;      ///< Keeps the keys of its jobs apart from those of the other kinds.
  bool has_status = false;          ///< The scheduler writes its phase, and reads that after a restart.
  bool names_queue = false;         ///< Its queue counts even if empty, and its pods have no say.
  bool has_priority_class = false;  ///< The job's priority is the group's, and not its first pod's.
};

/// The rows are in the order of GroupApi.
constexpr auto group_kinds = std::to_array<GroupKind>({
    {.api = GroupApi::Volcano,
     .api_version = "scheduling.volcano.sh/v1beta1",
     .has_status = true,
     .names_queue = true,
     .has_priority_class = true},
    {.api = GroupApi::Coscheduling,
     .api_version = "scheduling.x-k8s.io/v1alpha1",
     .key_prefix = "coscheduling:"},
    {.api = GroupApi::Kubernetes, .api_version = "scheduling.k8s.io/v1beta1", .key_prefix = "kubernetes:"},
    {.api = GroupApi::Workload,
     .api_version = "scheduling.k8s.io/v1alpha1",
     .plural = "workloads",
     .key_prefix = "workload:"},
});

constexpr const GroupKind& group_kind(GroupApi api) {
  return group_kinds[static_cast<size_t>(api)];
}

/// The name that Volcano's controller gives the group of an owner's pods, or of a bare pod.
inline std::string implicit_group_name(std::string_view uid) {
  return concat("podgroup-", uid);
}

struct PodObject {
  Meta meta;
  std::string_view scheduler_name;
  std::string_view node_name;
  PodPhase phase = PodPhase::Pending;
  std::optional<Millis> deletion_time;  ///< The pod's grace period ends then.
  std::optional<Millis> scheduled;      ///< PodScheduled became true then.
  std::optional<Millis> started;        ///< Its time limit counts from then.
  std::optional<Millis> finished;       ///< The last of its containers ended then.
  Millis time_limit = 0;                ///< It is activeDeadlineSeconds, or 0.
  Millis queue_time_limit = 0;          ///< The pod's Binding recorded this limit of its queue.
  Millis grace_period = 30'000;
  bool gated = false;
  bool queue_gated = false;      ///< Its only gate is the one that its queue's quota opens.
  bool asks_queue_gate = false;  ///< It has the annotation for that gate.
  bool initialized = false;      ///< It has plain init containers, and all have succeeded.

  Resources request;                         ///< It has one of `pods`, and no zeros.
  std::vector<UnnumberedAmount> unnumbered;  ///< The rest of its request.
  std::vector<ContainerKind> containers;     ///< Init containers first.
  RuleSet rules;

  std::optional<int32_t> priority;
  std::string_view priority_class;
  bool never_preempts = false;
  bool preemptable = true;

  std::string group_name;
  GroupApi group_api = GroupApi::Volcano;
  bool group_is_implicit = true;   ///< It can do without the PodGroup object.
  std::string_view queue_name;     ///< The pod's annotation names it, or leaves it empty.
  std::string_view charged_queue;  ///< The pod's Binding recorded this queue.
  std::string_view role;
  std::string_view owner_uid;     ///< The owner is the pod's controller.
  bool owner_sizes_gang = false;  ///< The owner's kind arrives as an OwnerObject.
  bool owner_is_pod = false;
  bool owner_is_daemon_set = false;
  bool owner_is_service = false;  ///< It is a ReplicaSet or a StatefulSet, whose pods are not meant to end.

  std::string problem;  ///< Why a part of it could not be read. It then waits, or keeps its room.
};

enum class GroupPhase { Pending, Inqueue, Running, Unknown, Completed };

/// The names are in the order of GroupPhase.
constexpr auto group_phase_names =
    std::to_array<std::string_view>({"Pending", "Inqueue", "Running", "Unknown", "Completed"});

constexpr std::string_view name_of(GroupPhase phase) {
  return group_phase_names[static_cast<size_t>(phase)];
}

struct GroupObject {
  Meta meta;
  GroupApi api = GroupApi::Volcano;
  std::string_view queue_name;  ///< Empty for the default; outside Volcano, for its pods' choice.
  std::string_view priority_class;
  int32_t min_member = 0;
  std::vector<std::pair<std::string_view, int32_t>> role_minimums;
  Resources min_resources;                   ///< It leaves out count/*, requests.* and limits.*.
  std::vector<UnnumberedAmount> unnumbered;  ///< The rest of its minResources.
  GroupPhase phase = GroupPhase::Pending;
  bool preemptable = true;
  bool evicted_whole = false;  ///< None of its pods is surplus, however many it has.
  RuleSet rules;               ///< Network topology and subgroups.
  std::string problem;         ///< Why it could not be read. Its pods wait, and say this.
};

struct QueueObject {
  Meta meta;
  std::string_view parent;  ///< The root has no parent.
  int32_t weight = 1;
  int32_t priority = 0;
  bool reclaimable = true;
  bool open = true;
  bool fifo = false;
  std::optional<Millis> min_run_time;
  std::optional<Millis> max_run_time;
  Resources capability;  ///< With zeros, except for cpu and memory, where zero means no limit.
  Resources deserved;    ///< Amounts of zero are kept.
  Resources guarantee;
  std::optional<std::vector<std::string_view>> namespaces;  ///< If set, only these may use it.
  RuleSet rules;                                            ///< Node groups.
  std::string problem;  ///< Why it could not be read. The jobs in and below it wait, and say this.
};

struct PriorityClassObject {
  std::string name;
  int32_t value = 0;
  bool global_default = false;
  bool never_preempts = false;
};

/// A ReplicaSet, StatefulSet, DaemonSet or Job, or a job of Volcano's.
struct OwnerObject {
  std::string namespace_name;
  std::string uid;
  int32_t min_member = 1;
  bool declares_minimum = false;
  RunTime run_time;  ///< It has a deadline and an estimate at most.
};

/// An object of a kind that a plugin asked for. Without a document, it is gone.
struct ObservedObject {
  static std::string key_of(std::string_view api_version, std::string_view kind,
                            std::string_view namespace_name, std::string_view name) {
    return concat(api_version, " ", kind, " ", namespace_name, "/", name);
  }

  std::string api_version;
  std::string kind;
  std::string namespace_name;
  std::string name;
  Document document;
};

/// See scoria_source.
struct PolledUrl {
  std::string name;
  std::string url;
  Millis interval = 0;
  std::string token_file;
  std::string ca_file;

  bool operator==(const PolledUrl&) const = default;
};

/// Whether the scheduler is refused the list of a kind that a plugin asked for.
struct KindAccess {
  std::string api_version;
  std::string kind;
  bool forbidden = false;
};

struct NodeGone {
  std::string name;
};
struct PodGone {
  std::string uid;
};
struct GroupGone {
  GroupApi api;
  std::string namespace_name;
  std::string name;
};
struct QueueGone {
  std::string name;
};
struct PriorityClassGone {
  std::string name;
};
struct OwnerGone {
  std::string uid;
};

/// The Binding was accepted. Seeing the pod with its node does as well.
struct BindSucceeded {
  std::string uid;
};

/// The Binding is certain never to land. The pod gives its room back, and is tried again after a pause.
struct BindFailed {
  std::string uid;
  std::string message;
};

/// Time never runs backwards: an earlier one is ignored.
struct Clock {
  Millis now;
};

using Change = std::variant<NodeObject, PodObject, GroupObject, QueueObject, PriorityClassObject, OwnerObject,
                            ObservedObject, KindAccess, NodeGone, PodGone, GroupGone, QueueGone,
                            PriorityClassGone, OwnerGone, BindSucceeded, BindFailed, Clock>;

/// A kind of API object.
struct ApiKind {
  std::string api_version;
  std::string kind;
  std::string plural;
  Selection selection;  ///< Only the objects that it selects are wanted.

  bool operator==(const ApiKind&) const = default;

  /// Whether objects of this version and kind are read as this kind. Keys use `api_version` for all of them.
  bool covers(std::string_view version, std::string_view name) const {
    return name == kind &&
           (version == api_version || std::ranges::count(selection.api_versions, version) > 0);
  }
};

/// Returns null for a change that carries no whole object.
inline Meta* meta_of(Change& change) {
  return std::visit(
      [](auto& object) -> Meta* {
        if constexpr (requires { object.meta; }) return &object.meta;
        return nullptr;
      },
      change);
}

}  // namespace scoria::host
