#pragma once

#include "core/engine/placement/shapes.hpp"
#include "core/engine/queue/scheduling_queue.hpp"
#include "core/engine/state/transaction.hpp"

namespace scoria::host {

/// Turns a transaction into a decision: pods that became Binding are bound, and Terminating ones evicted.
class Committer {
 public:
  using EvictionReason = std::function<std::string(const Pod& victim)>;

  Committer(Context& context, Agenda& agenda) : context_(context), agenda_(agenda) {}

  /// If a plugin fails to make a bind ready, undoes the transaction and returns why. Otherwise null.
  SharedWait commit(Transaction& transaction, Decision& decision, const EvictionReason& reason = {});

  /// Rises with each commit.
  uint64_t commits() const { return commits_; }

 private:
  SharedWait encode(Pod& pod, Bind& bind);
  SharedWait begin_preparing(const Pod& pod, Bind& bind) const;
  void conclude(Pod& pod, Decision& decision, const EvictionReason& reason);

  Context& context_;
  Agenda& agenda_;
  DocumentBuilder builder_;
  Proposal parts_;
  uint64_t commits_ = 0;
  Quantity last_stamp_;
};

}  // namespace scoria::host
