// The host's services, for C++ plugins.
#pragma once

#include <span>
#include <stdexcept>

#include "scoria/abi.h"
#include "scoria/amounts.hpp"
#include "scoria/value.hpp"

namespace scoria {

using Cluster = scoria_cluster;
using Job = scoria_job;
using Node = scoria_node;
using Pod = scoria_pod;
using Queue = scoria_queue;
using Reason = scoria_reason;

/// Throw this to say no, with a message for the user. Any other exception is a fault of the plugin.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown from a constructor, so that the host can name the argument's line.
class BadArgument : public Refusal {
 public:
  BadArgument(std::string_view name, const std::string& problem) : Refusal(problem), name_(name) {}
  const std::string& name() const { return name_; }

 private:
  std::string name_;
};

/// A handle that is cheap to copy. See scoria_host for each function's rules.
class Host {
 public:
  explicit Host(const scoria_host* raw) : raw_(raw) {}

  const Cluster& cluster() const { return *raw_->cluster; }
  const Node& node(uint32_t index) const { return *cluster().nodes[index]; }
  std::span<const Queue* const> queues() const { return {cluster().queues, cluster().queue_count}; }
  Amounts total() const { return cluster().total; }

  /// `level` is one of SCORIA_LOG_*.
  void log(uint32_t level, std::string_view message) const {
    raw_->log(raw_->context, level, to_abi(message));
  }
  void warn(std::string_view message) const { log(SCORIA_LOG_WARNING, message); }
  void explain(std::string_view message) const { raw_->explain(raw_->context, to_abi(message)); }

  /// A reason that no eviction would cure. Here and below, `cures` is a sum of SCORIA_CURED_BY_*.
  Reason reason(std::string_view words, uint32_t cures = 0) const {
    return raw_->reason(raw_->context, to_abi(words), cures);
  }
  /// A reason that is down to the pods on the node.
  Reason crowding_reason(std::string_view words, uint32_t cures = 0) const {
    return reason(words, cures | SCORIA_REASON_EVICTION_HELPS);
  }

  /// A reason that is down to the pod, such as a missing claim, and so holds for every node.
  Reason pod_reason(std::string_view words, uint32_t cures = 0) const {
    return reason(words, cures | SCORIA_REASON_ANY_NODE);
  }

  /// The same for a text that names a tenant's objects. Only a volatile filter may use it, and must not keep
  /// it.
  Reason passing_reason(std::string_view words, uint32_t cures = 0) const {
    return pod_reason(words, cures | SCORIA_REASON_PASSING);
  }

  Resource resource(std::string_view name) const { return raw_->resource(raw_->context, to_abi(name)); }
  std::string_view name_of(Resource id) const { return text(raw_->resource_name(raw_->context, id)); }
  bool on_card(Resource id) const {
    return (raw_->resource_flags(raw_->context, id) & SCORIA_RESOURCE_ON_CARD) != 0;
  }

  bool is_model(Resource id) const {
    return (raw_->resource_flags(raw_->context, id) & SCORIA_RESOURCE_MODEL) != 0;
  }
  std::optional<Quantity> parse_quantity(Resource id, std::string_view spelling) const {
    int64_t units = 0;
    if (raw_->parse_quantity(raw_->context, id, to_abi(spelling), &units) != SCORIA_OK) return std::nullopt;
    return Quantity(units);
  }
  std::string_view format(Resource id, Quantity quantity) const {
    return text(raw_->format_quantity(raw_->context, id, quantity.units()));
  }

  /// Valid until the running hook returns. Its raw() is null for malformed text.
  Value parse_json(std::string_view json) const { return raw_->parse_json(raw_->context, to_abi(json)); }

  void invalidate() const { raw_->invalidate(raw_->context); }
  void retry_at(int64_t time) const { raw_->retry_at(raw_->context, time); }

  /// A host of the ABI 1.0 lacks these five. It forgets all cached answers in place of the first three.
  void rediscover(std::string_view node) const {
    if (raw_->struct_size < SCORIA_SIZE_THROUGH(scoria_host, rediscover)) return invalidate();
    raw_->rediscover(raw_->context, to_abi(node));
  }
  void filter_again(uint32_t node) const {
    if (raw_->struct_size < SCORIA_SIZE_THROUGH(scoria_host, filter_again)) return invalidate();
    raw_->filter_again(raw_->context, node);
  }
  void score_again(uint32_t node = SCORIA_EVERY_NODE) const {
    if (raw_->struct_size < SCORIA_SIZE_THROUGH(scoria_host, score_again)) return invalidate();
    raw_->score_again(raw_->context, node);
  }
  void sign_again(const Pod& pod) const {
    if (raw_->struct_size >= SCORIA_SIZE_THROUGH(scoria_host, sign_again))
      raw_->sign_again(raw_->context, &pod);
  }
  void provide_again(std::string_view node = {}) const {
    if (raw_->struct_size >= SCORIA_SIZE_THROUGH(scoria_host, provide_again))
      raw_->provide_again(raw_->context, to_abi(node));
  }

  /// Whether the host has the services below. Without them, the first two have all answers asked for again,
  /// and the others do nothing.
  bool has_upkeep() const { return raw_->struct_size >= SCORIA_SIZE_THROUGH(scoria_host, propose_eviction); }
  void valid_until(int64_t time) const {
    (has_upkeep() ? raw_->valid_until : raw_->retry_at)(raw_->context, time);
  }
  /// With null, it is about the keys of the queues, and otherwise about those of this queue's jobs.
  void order_again(const Queue* queue = nullptr) const {
    if (!has_upkeep()) return invalidate();
    raw_->order_again(raw_->context, queue);
  }
  void set_timer(int64_t time) const {
    if (has_upkeep()) raw_->set_timer(raw_->context, time);
  }
  void state_changed() const {
    if (has_upkeep()) raw_->state_changed(raw_->context);
  }
  void propose_eviction(const Pod& pod, std::string_view words) const {
    if (has_upkeep()) raw_->propose_eviction(raw_->context, &pod, to_abi(words));
  }
  enum class EventType : uint8_t { Normal, Warning };
  /// `word` is the event's reason, in CamelCase.
  void event(EventType type, std::string_view api_version, std::string_view kind, Value object,
             std::string_view word, std::string_view message) const {
    const scoria_event raw{SCORIA_SIZE_THROUGH(scoria_event, message),
                           type == EventType::Warning ? 1U : 0U,
                           object.raw(),
                           to_abi(api_version),
                           to_abi(kind),
                           to_abi(word),
                           to_abi(message)};
    if (has_upkeep()) raw_->event(raw_->context, &raw);
  }

 private:
  const scoria_host* raw_;
};

/// How long the pod is expected to run, or else may, in milliseconds. It is 0 if nobody has said.
inline int64_t likely_run_time(const Pod& pod) {
  if (pod.struct_size < SCORIA_SIZE_THROUGH(scoria_pod, expected_run_time)) return 0;
  if (pod.time_limit == 0 || pod.expected_run_time == 0) return pod.time_limit + pod.expected_run_time;
  return std::min(pod.time_limit, pod.expected_run_time);
}

inline std::span<const Queue* const> children_of(const Queue& queue) {
  return {queue.children, queue.child_count};
}

inline std::span<const Pod* const> pods_on(const Node& node) {
  return {node.pods, node.pod_count};
}

inline std::span<const scoria_inventory* const> inventories_of(const Node& node) {
  return {node.inventories, node.inventory_count};
}

inline std::span<const Pod* const> pods_of(const Job& job) {
  return {job.pods, job.pod_count};
}

inline std::span<const scoria_subgroup> subgroups_of(const Job& job) {
  return {job.subgroups, job.subgroup_count};
}

inline std::span<const scoria_role> roles_of(const Job& job) {
  return {job.roles, job.role_count};
}

}  // namespace scoria
