// Owns each bind from the engine's decision until it has landed or failed.
#pragma once

#include <functional>
#include <set>

#include "server/bind/prebinder.hpp"
#include "server/node_lock/node_bind_queue.hpp"

namespace scoria::host {

/// After any pre-bind steps, pods whose device plugin serves one pod at a time go through their node's queue,
/// and all others straight to the binder. A node has a queue only while a bind waits for it or it shows a
/// lock.
class BindPipeline {
 public:
  BindPipeline(const WriteContext& context, Hooks& hooks, EventWriter& events, LabelWriter& labels)
      : context_(context),
        protocols_(context.cluster, hooks),
        binder_(context, events, labels, give_up_),
        turns_(context, events),
        prebinder_(context, hooks, events, turns_, std::bind_front(&BindPipeline::bind, this),
                   std::bind_front(&BindPipeline::report_failure, this)) {}

  /// Starts the binds of one decision.
  void start(std::vector<Bind> binds) { prebinder_.take(std::move(binds)); }
  /// Ends a bind that is certain not to land. The engine is told once its pre-bind steps are undone.
  void give_up(const Bind& bind, const std::string& cause);
  void abandon_prebinds(const std::string& cause) { prebinder_.abandon(cause); }

  bool is_prebinding(const ObjectName& pod) const { return prebinder_.holds(pod); }
  bool is_sending(const std::string& uid) const { return binder_.is_sending(uid); }
  void presume_sent(const std::string& uid) { binder_.presume_sent(uid); }

  void object_changed() { prebinder_.object_changed(); }
  /// Call it after the engine has seen the change.
  void node_changed(std::string_view name);
  /// Call it before the engine sees the change, while the pod is still on its node.
  void pod_changing(std::string_view namespace_name, std::string_view name, std::string_view uid);

  /// Moves on the node queues in which something has happened.
  void advance();
  bool has_work() const { return !woken_.empty(); }

  /// Drops the waiting binds that the next scheduler can make as well. Call it before an exit.
  void wind_down();
  /// Whether a pre-bind step or a Binding is unfinished. busy() also counts the binds in node queues.
  bool writing() const { return binder_.busy() || prebinder_.busy(); }
  bool busy() const;

 private:
  void bind(Bind bind);
  void report_failure(const Bind& bind, const std::string& cause);
  NodeBindQueue& wake(const std::string& node);

  const WriteContext& context_;
  const LockProtocols protocols_;
  const BindFailure give_up_ = std::bind_front(&BindPipeline::give_up, this);
  Binder binder_;
  BindWaitWriter turns_;
  Prebinder prebinder_;
  NameMap<NodeBindQueue> node_queues_;
  WorkQueue woken_;
  std::set<std::string> with_foreign_locks_;
};

}  // namespace scoria::host
