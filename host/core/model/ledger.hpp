// The only code that changes a sum. Every sum on a node, card, job or queue is made of the pods' allocations,
// each posted once, so it always equals what a restart would rebuild.
#pragma once

#include <functional>
#include <unordered_set>

#include "core/model/cluster.hpp"
#include "core/model/queue_set.hpp"

namespace scoria::host {

class Ledger {
 public:
  /// Told of each pod that takes room or gives it back, and whether that is tentative.
  using Listener = std::function<void(const Pod&, Sign, bool tentative)>;

  /// While it lives, the queues' `allocated` leaves out the pods that leave soon, so a plan need not visit
  /// each of them.
  class WithoutLeavingPods {
   public:
    explicit WithoutLeavingPods(Ledger& ledger) : ledger_(ledger) {
      if (ledger_.hiders_++ == 0) post_leaving(ledger_.cluster_.queues.root(), Sign::Minus);
    }
    WithoutLeavingPods(const WithoutLeavingPods&) = delete;
    WithoutLeavingPods& operator=(const WithoutLeavingPods&) = delete;
    ~WithoutLeavingPods() {
      if (--ledger_.hiders_ == 0) post_leaving(ledger_.cluster_.queues.root(), Sign::Plus);
    }

   private:
    Ledger& ledger_;
  };

  Ledger(Cluster& cluster, Listener listener) : cluster_(cluster), listener_(std::move(listener)) {}

  /// Swaps the pod's allocation with `other`, tentatively. index() makes the outcome real.
  void exchange(Pod& pod, Allocation& other);

  /// Takes the pod out of the ledger, so that anything about it may change, and returns what it held.
  Allocation withdraw(Pod& pod);
  void enter(Pod& pod, Allocation allocation);

  /// Takes the pod from Binding to Bound, which changes no sum.
  void confirm(Pod& pod);

  /// Files the pod under its present state in its job's and queue's ordered sets.
  void index(Pod& pod) { file_as(pod, pod.state()); }

  /// Moves the pod, with its counts, to another subgroup or to none.
  static void regroup(Pod& pod, const std::optional<SubgroupSpec>& subgroup);

  /// Works out what the job reserves. True if that fell.
  bool recompute(Job& job);

  /// Takes the job's sums out of its queue, so that its queue, priority and size may change, or puts them in.
  void post(Job& job, Sign sign);

  /// Works out the node's part of the cluster's total.
  void recompute(Node& node);

  /// Replaces the part of the cluster's total that belongs to no node.
  void set_shared_supply(Resources total);

  /// Links the queues again after one has changed, and adds up their sums.
  void rebuild_queues();

  /// Adds to what the queue waits for, beyond its jobs' own demand, or takes that off again.
  void post_demand(Queue& queue, Sign sign, Amounts amounts) {
    post_up(queue, &Queue::demand, sign, amounts);
  }

  /// What the queue holds, less what leaves soon.
  Quantity staying(const Queue& queue, Resource resource) const {
    return queue.allocated[resource] - (hiders_ > 0 ? Quantity() : queue.leaving[resource]);
  }
  /// The pods that are Held or Binding, in no order. They are charged, but not yet among a queue's victims.
  const std::unordered_set<Pod*>& starting() const { return starting_; }
  /// The queues whose sums have changed. Lending empties it.
  QueueSet& changed_queues() { return changed_queues_; }

 private:
  static void post_leaving(Queue& queue, Sign sign);
  void file_as(Pod& pod, PodState state);
  void rank_victim(Job& job) const;
  void post_kinds_of_room(const Pod& pod, Sign sign);
  void post_up(Queue& leaf, Tally Queue::*sum, Sign sign, Amounts amounts);
  void post(Pod& pod, Sign sign, bool tentative);
  void post_to_node(Pod& pod, Sign sign, bool tentative);
  void post_to_job(Pod& pod, Sign sign);
  void work_out_unmet(Job& job) const;
  void post_sums(const Job& job, Sign sign);
  void post_up(const Job& job, Tally Queue::*sum, Sign sign, Amounts amounts);

  Cluster& cluster_;
  Listener listener_;
  QueueSet changed_queues_;
  std::unordered_set<Pod*> starting_;
  Resources shared_supply_;
  int hiders_ = 0;
  bool keeps_demand_ = false;
};

}  // namespace scoria::host
