// Integrates the ledger over time: who has held which accelerators, and why the others were idle. Rates are
// constant between changes, so the sums are exact and time itself costs nothing.
#pragma once

#include <functional>

#include "core/model/cluster.hpp"
#include "core/model/usage.hpp"

namespace scoria::host {

class Accounting {
 public:
  /// By node, the thousandths of accelerators that are reserved or kept for waiting jobs.
  using Promised = std::map<NodeIndex, Quantity>;
  /// Gives what a pod that has finished held while it ran, if its node is still there.
  using PastAllocation = std::function<std::optional<Allocation>(Pod&)>;

  explicit Accounting(Cluster& cluster) : cluster_(cluster) {}

  /// Call it whenever a pod has really changed.
  void track(const Pod& pod);
  /// Call it when a node's accelerators or its usability have changed, or it is about to go.
  void node_changed(const Node& node) { changed_nodes_.insert(node.index); }
  /// Call it for a pod that holds room, just before it finishes or goes.
  void note_end(const Pod& pod);
  void note_eviction(const Pod& pod);
  /// Call it for each job that has changed or had a turn, and before it is destroyed.
  void review(const Job& job);
  /// Counts the idle time up to `time`. Call it before the clock moves there.
  void advance(Millis time, const Promised& promised);

  Usage usage();
  /// Continues from what was counted until `saved`, with the pods' own times for what has run since.
  void restore(const Usage& usage, Millis saved, const PastAllocation& past_allocation);
  /// This engine decides, so it will never have to make up for another's gap.
  void lead();
  void inherit(const Accounting& old);

  bool any_in_use() const { return !runs_.empty(); }
  /// Rises whenever a pod takes accelerators or gives them back.
  uint64_t revision() const { return revision_; }
  void record_ended_jobs() { records_jobs_ = true; }
  std::vector<EndedJob> take_ended_jobs() { return std::exchange(ended_jobs_, {}); }

 private:
  /// Its sums are in thousandths of an accelerator times milliseconds.
  struct Account {
    void count_until(Millis time) { used += Wide{rate} * (time - std::exchange(since, time)); }

    UsageKey key;
    Wide used = 0;
    Wide lost = 0;
    int64_t rate = 0;
    Millis since = 0;
    Millis last_used = 0;
  };
  struct Part {
    Account* account;
    Resource kind;
    int64_t amount;
  };
  struct Run {
    NodeIndex node;
    Millis start;
    std::vector<Part> parts;
  };
  struct EndedRun {
    Millis start;
    Millis end;
    std::vector<std::pair<UsageKey, int64_t>> parts;
  };
  /// The accelerators of one kind, which is the resource that pods ask for them by.
  struct Balance {
    int64_t total = 0;
    int64_t free = 0;
    int64_t unusable = 0;
  };
  using Balances = std::map<Resource, Balance>;
  struct Demand {
    IdleCause cause;
    Resources amounts;
  };
  struct EndingJob {
    EndedJob record;
    bool evicted = false;
  };

  Account& account_of(UsageKey key);
  std::vector<Part> parts_of(const Pod& pod, const Allocation& allocation);
  void post(const Run& run, Sign sign);
  void note_demand(const Job& job);
  void balance_nodes();
  Balances balances_of(const Node& node) const;
  int64_t demand_for(Resource kind, IdleCause cause) const;

  Cluster& cluster_;
  NameMap<Account> accounts_;
  std::unordered_map<const Pod*, Run> runs_;
  uint64_t revision_ = 0;

  std::set<NodeIndex> changed_nodes_;
  std::unordered_map<NodeIndex, Balances> node_balances_;
  Balances balances_;
  std::unordered_map<const Job*, Demand> demands_;
  std::array<Tally, idle_cause_names.size()> demand_by_cause_;
  std::array<Wide, idle_cause_names.size()> idle_{};
  Millis gaps_ = 0;

  bool leads_ = false;
  NameMap<EndedRun> ended_runs_;  ///< By UID, the pods that a standby has seen end lately.
  size_t sweep_at_ = 0;

  bool records_jobs_ = false;
  std::unordered_map<const Job*, EndingJob> ending_jobs_;
  std::vector<EndedJob> ended_jobs_;
};

}  // namespace scoria::host
