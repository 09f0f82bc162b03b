// Turns a transaction into a decision: pods that became Binding are bound, and Terminating ones evicted.
#pragma once

#include "core/engine/placement/shapes.hpp"
#include "core/engine/queue/scheduling_queue.hpp"
#include "core/engine/state/transaction.hpp"

namespace scoria::host {

class Committer {
 public:
  /// Gives an eviction's kind, and the words that follow that kind's opening.
  using EvictionReason = std::function<std::pair<EvictionKind, std::string>(const Pod& victim)>;

  Committer(EngineContext& context, SchedulingQueue& scheduling_queue)
      : context_(context), scheduling_queue_(scheduling_queue) {}

  /// If a plugin fails to make a bind ready, undoes the transaction and returns why.
  SchedulingStatus commit(Transaction& transaction, Decision& decision, const EvictionReason& reason = {});

  /// Rises with each commit.
  uint64_t commits() const { return commits_; }

 private:
  Status encode(Pod& pod, Bind& bind);
  static void annotate(Pod& pod, const std::string& moved_for, Bind& bind);
  Status begin_preparing(const Pod& pod, Bind& bind) const;
  void conclude(Pod& pod, Decision& decision, const EvictionReason& reason);

  EngineContext& context_;
  SchedulingQueue& scheduling_queue_;
  DocumentBuilder builder_;
  Proposal parts_;
  uint64_t commits_ = 0;
  Quantity last_stamp_;
};

}  // namespace scoria::host
