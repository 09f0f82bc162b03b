// The device pods that wait for one node. A device plugin is not told which pod it serves, so only one of
// them may be between its Binding and the end of its allocation.
//
// Whether the node is busy is always worked out from the cluster's records, never remembered. So it is the
// same after a restart, and for pods that another scheduler bound.
#pragma once

#include <deque>

#include "server/bind/binder.hpp"
#include "server/node_lock/node_locks.hpp"
#include "server/node_lock/stale_lists.hpp"
#include "server/status/bind_wait_writer.hpp"

namespace scoria::host {

class NodeBindQueue {
 public:
  /// `wake` asks for a later call of advance().
  NodeBindQueue(const WriteContext& context, const LockProtocols& protocols, Binder& binder,
                const BindFailure& give_up, BindWaitWriter& turns, std::string node,
                const std::function<void()>& wake);

  void add(Bind bind) { waiting_.push_back({std::move(bind), context_.env.now()}); }

  /// Does whatever can be done now. False once the queue has nothing left to look after.
  bool advance();

  /// Forgets the waiting binds that no other pod depends on.
  void keep_only_gangs();

  bool busy() const { return !waiting_.empty() || binding_ || locks_.writing() || stale_lists_.busy(); }
  NodeLocks& locks() { return locks_; }

 private:
  struct Waiter {
    Bind bind;
    Moment since;
  };

  Moment try_next(const Node& node);
  Moment blocked_until(const Node& node, bool needs_quiet);
  Moment empty_stale_lists(std::vector<std::string> annotations);
  Moment announce_waits();
  void on_lock_answer(const kube::Response& response);
  void bind_next();
  Bind take_next();

  const WriteContext& context_;
  const LockProtocols& protocols_;
  Binder& binder_;
  const BindFailure& give_up_;
  BindWaitWriter& turns_;
  const std::string node_;
  std::function<void()> wake_;

  std::deque<Waiter> waiting_;
  bool binding_ = false;
  NodeLocks locks_;
  StaleLists stale_lists_;
  bool lists_emptied_ = false;  ///< The lists were emptied for the first waiting bind just now.
  Moment next_listing_;
  kube::Backoff listing_backoff_ = api::urgent_backoff;
  NameMap<Moment> patience_ends_;  ///< For each device pod that is starting, by UID.
  Timer timer_;
};

}  // namespace scoria::host
