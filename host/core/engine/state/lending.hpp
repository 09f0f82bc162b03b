// Knows what each queue borrows beyond its share, and refuses the loans that could not be taken back.
#pragma once

#include "core/engine/state/wakeups.hpp"
#include "core/hooks/hooks.hpp"
#include "core/model/ledger.hpp"

namespace scoria::host {

class Lending {
 public:
  Lending(Cluster& cluster, Hooks& hooks, const Settings& settings, Ledger& ledger, Wakeups& wakeups)
      : cluster_(cluster), hooks_(hooks), settings_(settings), ledger_(ledger), wakeups_(wakeups) {}

  /// Has the plugin divide the shares again if their inputs have changed, and notes who gains by that.
  void settle(bool new_tree, bool new_total);

  /// The queues that a cut in their share has left above it. The list lasts until the next call.
  const std::vector<Queue*>& take_cut_queues() { return cut_.take(); }
  /// Call it when the queues have been linked again.
  void forget_queues();

  /// Brings each Queue::standing up to date, and returns the queues where it changed since the last call.
  const std::vector<Queue*>& take_new_standings();

  Standing standing(const Queue& queue) {
    if (!ledger_.changed_queues().empty()) refresh();
    return queue.standing;
  }
  /// The standing that the queue would have with these amounts more. Pods that are leaving do not count.
  Standing standing_of(const Queue& queue, Amounts more) const;
  /// What the queue's share has left, which is negative if it borrows.
  Quantity headroom(const Queue& queue, Amount share) const {
    return share.quantity - ledger_.staying(queue, share.resource);
  }
  /// The resources for which pods with this charge can be reclaimed from a queue of this standing.
  ResourceMask borrowed(Standing standing, Amounts charge) const;

  /// Objects to a loan that could not be taken back, or would be at once.
  QuotaStatus check_loan(const Pod& pod, Amounts amounts, bool wants_message) const;
  /// Whether a job may have so much more in pods that cannot be evicted.
  QuotaStatus check_pinning(const Job& job, Amounts amounts, bool wants_message) const;

  /// A controller has ended a pod because another of its job was evicted, and will soon make it again.
  void expect_return(Queue& queue, Amounts charge);
  void pod_arrived(Queue& queue, Amounts charge);

  // A job that preempts its way into a share loses that standing when its victims return and borrow. Two
  // queues could then take the same room from each other for ever, so a queue that has lost such a job
  // pauses.
  void note_mixed_plan(const Job& claimant);
  void note_reclaim(const Job& victim);
  /// Whether a plan for this queue may both preempt and reclaim.
  bool may_mix(const Queue& queue) const;

 private:
  void refresh();
  void compare_share(Queue& queue);
  void compare_headroom(Queue& queue);
  void end_expectations();
  Quantity pledged_below(const Queue& queue, Resource resource) const;
  Quantity kept_for_others(const Queue& queue, Resource resource) const;

  /// What a queue's share is kept for, and until when.
  struct Expectation {
    Resources charge;
    Resources demand;  ///< The part for which no pod has come yet.
    Millis until = 0;
  };

  Cluster& cluster_;
  Hooks& hooks_;
  const Settings& settings_;
  Ledger& ledger_;
  Wakeups& wakeups_;
  QueueSet new_standings_;
  QueueSet to_divide_;
  QueueSet to_compare_;
  QueueSet cut_;
  std::unordered_map<Queue*, Expectation> expectations_;
  std::unordered_map<uint64_t, Millis>
      mixed_plans_;                      ///< By job id: until when its loss would pause its queue.
  NameMap<Millis> mixing_paused_until_;  ///< By queue.
};

}  // namespace scoria::host
