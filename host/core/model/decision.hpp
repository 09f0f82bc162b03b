// What the engine gives back: its decisions, its changes of status, and its diagnosis of a pod.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/model/change.hpp"
#include "core/model/resource_table.hpp"
#include "core/model/usage.hpp"

namespace scoria::host {

using StringPairs = std::vector<std::pair<std::string, std::string>>;

struct ObjectName {
  std::string namespace_name;
  std::string name;
  std::string uid;

  bool operator==(const ObjectName&) const = default;
};

inline ObjectName name_of(const Meta& meta) {
  return {std::string(meta.namespace_name), std::string(meta.name), meta.uid};
}

/// The pod holds its room from now on, until BindFailed or until it is gone.
struct Bind {
  ObjectName pod;
  std::string node;
  std::string queue;                ///< The one that it is charged to, which the Binding records.
  StringPairs annotations;          ///< The Binding carries these.
  StringPairs labels;               ///< A Binding cannot carry these.
  std::vector<ChipIndex> chips;     ///< Whose cards it was granted. Each has a bind protocol.
  bool needs_quiet_node = false;    ///< Bind it only when no other device pod is starting on the node.
  std::vector<uint32_t> preparers;  ///< The bind hooks that have begun for it, as positions in Hooks::binds.
  int64_t stamp = 0;                ///< See scoria_encode_args.stamp.

  bool operator==(const Bind&) const = default;
};

/// What an eviction's event gives as its action, and the words that its message starts with.
struct EvictionNames {
  std::string_view action;
  std::string_view opening;
};

/// The rows are in the order of EvictionKind.
constexpr auto eviction_names = std::to_array<EvictionNames>({{"Preempt", "preempted by "},
                                                              {"Reclaim", "reclaimed by "},
                                                              {"RollBack", "rolled back: "},
                                                              {"Move", "moved for "},
                                                              {"EndLoan", "displaced by "},
                                                              {"Drain", "drained: "},
                                                              {"Propose", "evicted by plugin "}});

constexpr const EvictionNames& names_of(EvictionKind kind) {
  return eviction_names[static_cast<size_t>(kind)];
}

/// The pod counts as terminating from now on, so the eviction must be retried until it is gone.
struct Eviction {
  ObjectName pod;
  std::string reason;
  EvictionKind kind = EvictionKind::Preemption;
  std::optional<Millis> grace_period;  ///< It is set where the pod's own is too long.

  bool operator==(const Eviction&) const = default;
};

/// The result of one step. Its binds start together.
struct Decision {
  std::vector<Bind> binds;
  std::vector<Eviction> evictions;
  std::vector<ObjectName> ungated;  ///< Pods whose queue-allocation gate is to be removed.
  bool saves_state = false;         ///< The engine's state should be stored before any victim is deleted.

  bool empty() const { return binds.empty() && evictions.empty() && ungated.empty(); }
  bool operator==(const Decision&) const = default;
};

/// A warning about one object, for the log and for an event.
struct WarningEvent {
  std::string api_version;
  std::string kind;
  ObjectName object;
  std::string reason;  ///< One word, as events have.
  std::string message;
  bool is_normal = false;  ///< A plugin may also tell of something that is no warning.
};

/// Which objects may need their status written again. Any of them may be gone by now.
struct StatusChanges {
  std::vector<std::string> pods;  ///< The UIDs of pods whose pending reason or nomination changed.
  std::vector<std::string> jobs;  ///< The keys of jobs whose phase, reason or counts may have changed.
  bool queues = false;            ///< Some queue's sums may have changed.
  std::vector<WarningEvent> warnings;
  std::vector<EndedJob> ended_jobs;
};

struct NodeScores {
  std::string node;
  int64_t total = 0;
  std::vector<int64_t> by_plugin;  ///< Each of Diagnosis::scorers has one weighted score.
};

/// What the node search sees for one pod at one moment, for `scoria explain`.
struct Diagnosis {
  size_t nodes = 0;
  size_t fitting = 0;
  std::vector<std::pair<int, std::string>> refusals;  ///< Node counts and reasons, the commonest first.
  std::string nearest_miss;                           ///< Only if no node fits.
  std::vector<std::string> scorers;
  std::vector<NodeScores> best;  ///< The first few.
};

}  // namespace scoria::host
