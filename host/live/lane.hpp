#pragma once

#include <deque>

#include "live/binder.hpp"
#include "live/node_locks.hpp"

namespace scoria::host {

/// The device pods that wait for one node. A node plugin is not told which pod it serves, so only one of them
/// may be between its Binding and the end of its allocation.
///
/// Whether the node is busy is always worked out from the cluster's records, never remembered. So it is the
/// same after a restart, and for pods that another scheduler bound.
class Lane {
 public:
  /// `wake` asks for a later call of advance().
  Lane(const Services& services, const ChipRules& rules, Binder& binder, std::string node,
       const std::function<void()>& wake);

  void add(Bind bind) { waiting_.push_back(std::move(bind)); }

  /// Does whatever can be done now. False once the lane has nothing left to look after.
  bool advance();

  /// Forgets the waiting binds that no other pod depends on.
  void keep_only_gangs();

  bool busy() const { return !waiting_.empty() || binding_ || locks_.writing(); }
  NodeLocks& locks() { return locks_; }

 private:
  Moment try_next(const Node& node);
  Moment blocked_until(const Node& node, bool needs_quiet);
  void on_lock_answer(const kube::Response& response);
  void bind_next();

  const Services& services_;
  const ChipRules& rules_;
  Binder& binder_;
  const std::string node_;
  std::function<void()> wake_;

  std::deque<Bind> waiting_;
  bool binding_ = false;
  NodeLocks locks_;
  NameMap<Moment> patience_ends_;  ///< For each device pod that is starting, by UID.
  Timer alarm_;
};

}  // namespace scoria::host
