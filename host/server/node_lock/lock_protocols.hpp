// What the bind protocols of the configured chips mean for one bind or pod.
#pragma once

#include "core/hooks/hooks.hpp"
#include "server/timing.hpp"

namespace scoria::host {

/// A node annotation that some chips use as a lock.
struct LockKind {
  std::string annotation;
  Duration expiry;
};

/// A lock that one bind needs.
struct LockNeed {
  std::string annotation;
  bool names_pod;
};

class LockProtocols {
 public:
  LockProtocols(const Cluster& cluster, Hooks& hooks);

  /// Lists each lock annotation once.
  const std::vector<LockKind>& locks() const { return locks_; }
  bool has_lock(const Node& node) const;

  bool takes_turns(const Bind& bind) const;
  std::vector<LockNeed> locks_for(const Bind& bind) const;
  /// The annotations to empty first on the node's earlier pods.
  std::vector<std::string> stale_lists_for(const Bind& bind) const;

  /// How long a pod may keep others off its node. Nothing if its device plugins, if any, need no turns.
  std::optional<Duration> patience_with(const Pod& pod) const;

  /// Whether all its device plugins are done with a bound pod.
  bool handed_over(const Pod& pod) const;

  /// A device plugin that reports on its pods may be done with one only after that has begun to run.
  bool is_yet_to_be_reported(const Node& node, const Pod& pod) const;

 private:
  std::vector<ChipIndex> chips_in_turn(const Pod& pod) const;

  const Cluster& cluster_;
  Hooks& hooks_;
  std::vector<LockKind> locks_;
};

/// Bound to this node, where it has not begun to run. A kubelet may admit a pod that is already terminating.
bool is_starting_on(const Node& node, const Pod& pod);

Value annotations_of(const Node& node);

}  // namespace scoria::host
