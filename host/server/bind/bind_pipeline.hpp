#pragma once

#include <set>

#include "server/bind/prebinder.hpp"
#include "server/node_lock/node_bind_queue.hpp"

namespace scoria::host {

/// The way from a decision to the binder. After any pre-bind steps, pods whose node plugin needs turns go
/// through their node's lane, and all others straight on. A node has a lane only while a bind waits for it or
/// it shows a lock.
class BindPipeline {
 public:
  BindPipeline(const WriteContext& context, Hooks& hooks, Binder& binder, EventWriter& events)
      : context_(context),
        protocols_(context.cluster, hooks),
        binder_(binder),
        turns_(context, events),
        prebinder_(context, hooks, binder, events, [this](Bind ready) { bind(std::move(ready)); }) {}

  /// The binds of one decision.
  void start(std::vector<Bind> binds) { prebinder_.take(std::move(binds)); }
  Prebinder& prebinder() { return prebinder_; }

  /// Call it after the engine has seen the change.
  void node_changed(std::string_view name);
  /// Call it before, while the pod is still on its node.
  void pod_changing(std::string_view namespace_name, std::string_view name, std::string_view uid);

  /// Moves on the lanes in which something has happened.
  void advance();
  bool has_work() const { return !woken_.empty(); }

  /// Before an exit: drops the waiting binds that the next scheduler can make as well.
  void wind_down();
  bool busy() const;

 private:
  void bind(Bind bind);
  NodeBindQueue& wake(const std::string& node);

  const WriteContext& context_;
  const LockProtocols protocols_;
  Binder& binder_;
  TurnWriter turns_;
  Prebinder prebinder_;
  NameMap<NodeBindQueue> node_queues_;
  WorkQueue woken_;
  std::set<std::string> with_foreign_locks_;
};

}  // namespace scoria::host
