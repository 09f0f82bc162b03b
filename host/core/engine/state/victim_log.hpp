// Knows on which nodes an eviction has become cheaper or higher, although no pod has come or gone there.
#pragma once

#include "core/engine/state/harm.hpp"
#include "core/engine/state/lending.hpp"

namespace scoria::host {

/// What evicting from one job costs, beyond each pod's own harm.
struct GangSummary {
  /// A job with this much surplus never has to go whole for one node's sake.
  static constexpr int32_t ample_surplus = 128;

  int32_t surplus = 0;
  // With ample surplus, the members below are left out.
  Harm whole;
  int32_t top_priority = std::numeric_limits<int32_t>::min();
  bool pinned = false;  ///< Some pod of it is never evicted.

  bool operator==(const GangSummary&) const = default;
};

/// Whether the pod runs or is being bound, and not just for the length of a transaction.
inline bool is_really_placed(const Pod& pod) {
  return pod.state() == pod.indexed_as &&
         (pod.state() == PodState::Bound || pod.state() == PodState::Binding);
}

class VictimLog {
 public:
  /// How far a cache has read both this log and the nodes' own.
  struct Position {
    NodeLog::Position nodes = 0;
    NodeLog::Position victims = 0;
  };

  VictimLog(Cluster& cluster, const Settings& settings, Lending& lending)
      : cluster_(cluster), settings_(settings), lending_(lending) {}

  void counts_changed(const Job& job) {
    if (!summaries_.empty() && summaries_.contains(&job)) changed_jobs_.insert(&job);
  }
  /// The job has another queue, priority or minimum.
  void job_redefined(const Job& job);
  void job_dropped(const Job& job);

  const GangSummary& summary_of(const Job& job);
  /// Gives the summary in full, however much surplus the job has.
  const GangSummary& whole_summary_of(const Job& job);

  /// Lists the nodes that have changed since `position`, and advances it. The list lasts until the next call.
  const std::vector<NodeIndex>& read(Position& position);

 private:
  GangSummary summarize(const Job& job) const;  ///< It works the summary out in full.
  void catch_up();
  void note_nodes_of(const Job& job);

  Cluster& cluster_;
  const Settings& settings_;
  Lending& lending_;
  NodeLog log_;
  std::unordered_map<const Job*, GangSummary> summaries_;  ///< Only jobs that were asked about have one.
  std::unordered_map<const Job*, GangSummary> whole_summaries_;  ///< These are for jobs with ample surplus.
  std::unordered_set<const Job*> changed_jobs_;
  std::vector<NodeIndex> changed_;
  std::vector<NodeIndex> more_;
};

}  // namespace scoria::host
