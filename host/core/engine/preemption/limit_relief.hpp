// Lists the victims, on any node, that would relieve a limit such as a queue's capability.
#pragma once

#include <map>

#include "core/engine/preemption/search_budget.hpp"
#include "core/engine/preemption/victim_set.hpp"

namespace scoria::host {

/// Whether the pod counts against the limit that has refused the claimant.
bool relieves(const Pod& pod, const QuotaStatus& objection, const Job& claimant);

/// Whether the limit reads a queue's sums, from which a plan hides the pods that leave soon.
bool goes_by_queue_sums(const QuotaStatus& objection);

/// The least harmful come first, by what they cost while others are being taken: once a job's surplus is used
/// up, the rest of it comes later.
class LimitRelief {
 public:
  LimitRelief(const EngineContext& context, const VictimSet& victims, QuotaStatus objection);

  /// Gives nothing at the end, and once the budget has run out.
  std::optional<VictimUnit> next(SearchBudget& budget);

 private:
  struct Source {
    VictimClass least;
    const Queue* queue;
    std::set<Job*, CheapestVictimFirst>::const_iterator job;
  };

  static bool comes_later(const Source& a, const Source& b);
  void offer(const Source& source);
  bool open_next_job();

  const VictimSet& victims_;
  QuotaStatus objection_;
  ResourceMask short_of_;
  std::vector<Source> heap_;
  const Job* job_ = nullptr;
  std::set<Pod*, EvictedFirst>::const_iterator pod_;
  Harm floor_;  ///< No unit of `job_`, or of a later job, costs less.
  std::multimap<Harm, Pod*> deferred_;
};

}  // namespace scoria::host
