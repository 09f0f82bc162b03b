// What all objects have, and the labels and annotations that scheduling goes by.
#pragma once

#include "core/model/change.hpp"

namespace scoria::host {

namespace keys {
inline constexpr std::string_view group_name = "scheduling.k8s.io/group-name";
inline constexpr std::string_view coscheduling_group = "scheduling.x-k8s.io/pod-group";
inline constexpr std::string_view queue_name = "scheduling.volcano.sh/queue-name";
inline constexpr std::string_view charged_queue = "scoria/queue";
inline constexpr std::string_view queue_namespaces = "scoria/namespaces";
inline constexpr std::string_view min_run_time = "scoria/min-run-time";
inline constexpr std::string_view max_run_time = "scoria/max-run-time";
inline constexpr std::string_view queue_gate = "scheduling.volcano.sh/queue-allocation-gate";
inline constexpr std::string_view group_min_member = "scheduling.volcano.sh/group-min-member";
inline constexpr std::string_view role = "volcano.sh/task-spec";
inline constexpr std::string_view preemptable = "volcano.sh/preemptable";
inline constexpr std::string_view topology_mode = "volcano.sh/network-topology-mode";
inline constexpr std::string_view topology_tier = "volcano.sh/network-topology-highest-tier";
inline constexpr std::string_view node_group_limits = "volcano.sh/nodegroup-resource-limits";
inline constexpr std::string_view numa_policy = "volcano.sh/numa-topology-policy";
}  // namespace keys

enum class Scope : uint8_t {
  Cluster,
  Namespace,
  AsWritten,  ///< A kind that only a plugin knows.
};

/// The UID of an object whose manifest has none.
std::string made_up_uid(std::string_view kind, std::string_view namespace_name, std::string_view name);

/// This function never throws.
std::string_view namespace_of(Value object, Scope scope);

/// Names an object as in `Pod ml/train-0`, from whatever it has, and never throws.
std::string object_title(std::string_view kind, Value object, Scope scope);

/// Throws FieldError.
Meta read_meta(std::string_view kind, const Document& document, Scope scope);

/// The owner reference of its controller, if it has one. Throws FieldError.
Value controller_of(Value metadata);

Value annotation_or_label(Value metadata, std::string_view key);

bool is_preemptable(Value metadata);
/// Reads a number of seconds, which is cut to what can be added to a time. Throws FieldError.
std::optional<Millis> read_seconds(Value field);

}  // namespace scoria::host
