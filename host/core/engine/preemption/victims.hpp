// Whose room a job may take, in which order, and the pods that a plan has taken so far.
#pragma once

#include "core/engine/state/engine_context.hpp"
#include "core/engine/state/transaction.hpp"
#include "core/engine/state/victim_cost.hpp"

namespace scoria::host {

struct EvictionScope {
  const Job* preemptor = nullptr;
  bool preempt = false;
  bool reclaim = false;
  /// In place of evicting, the job may count on any queue's pods to end some day, and evicts none.
  bool reserve_only = false;
  bool idle_nodes = false;  ///< With `reserve_only`, even pods that are not bound yet count.

  bool any() const { return preempt || reclaim || reserve_only; }
};

/// The pods that a job has the right to evict, cheapest first. Tentative changes do not disturb it.
class Candidates {
 public:
  Candidates(const EngineContext& context, const EvictionScope& scope);

  /// Returns null at the end. The pod may be tentatively removed, or protected.
  Pod* next();

  /// No set of victims among the last pod and those after it costs less.
  const Cost& floor() const { return floor_; }

 private:
  struct Source {
    QueueRank rank;
    const Queue* queue;
    std::set<Job*, CheapestVictimFirst>::const_iterator job;
  };

  static bool comes_later(const Source& a, const Source& b);
  void offer(const Source& source);

  EvictionScope scope_;
  std::vector<Source> heap_;
  const Job* job_ = nullptr;
  std::set<Pod*, EvictedFirst>::const_iterator pod_;
  Cost floor_;
};

/// Lists the candidates on one domain's nodes alone, as they are when it is made.
class LocalCandidates {
 public:
  LocalCandidates(const EngineContext& context, const EvictionScope& scope, const Domain& domain);

  void rewind() { next_ = 0; }
  Pod* next() { return next_ < ranked_.size() ? ranked_[next_++].second : nullptr; }
  const Cost& floor() const { return ranked_[next_ - 1].first; }

 private:
  std::vector<std::pair<Cost, Pod*>> ranked_;
  size_t next_ = 0;
};

/// The victims of one plan. Taking them removes them in the plan's transaction.
class VictimSet {
 public:
  /// Pods that go together: one surplus pod, or all that is left of a gang.
  struct Unit {
    const Job* job;
    Transaction::Mark first;  ///< Its pods' entries in the transaction's log.
    Transaction::Mark last;
    Cost cost;
    bool spared = false;
  };

  struct Mark {
    Transaction::Mark transaction;
    size_t units;
  };

  VictimSet(const EngineContext& context, const EvictionScope& scope, Transaction& transaction)
      : context_(context), scope_(scope), transaction_(transaction) {}

  const EvictionScope& scope() const { return scope_; }
  Transaction& transaction() const { return transaction_; }
  std::vector<Unit>& units() { return units_; }

  /// Whether the scope covers the pod. Shares and guards are asked only when it is taken.
  bool covers(const Pod& pod) const;

  /// What taking this pod would cost at present.
  Cost cost_of(const Pod& pod) const;

  /// Removes the pod, or its whole gang if it is not surplus, unless a share or a guard forbids that.
  bool take(Pod& pod);

  Mark mark() const { return {transaction_.mark(), units_.size()}; }
  void undo_to(Mark mark);
  Cost cost_since(Mark mark) const;
  /// The mark at a point of the transaction.
  Mark mark_at(Transaction::Mark point) const;

 private:
  bool is_surplus(const Pod& pod) const;
  bool permitted(const Job& job, std::span<Pod* const> pods, bool whole) const;

  const EngineContext& context_;
  EvictionScope scope_;
  Transaction& transaction_;
  std::vector<Unit> units_;
};

/// Whether the queue holds more than its share of something, or has no share.
bool borrows(const Queue& queue);

}  // namespace scoria::host
