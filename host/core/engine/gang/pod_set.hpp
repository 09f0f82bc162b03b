// The pods that are placed together, and the result of placing them.
#pragma once

#include <functional>

#include "base/status.hpp"
#include "core/model/job.hpp"

namespace scoria::host {

/// Pending pods of one job, of which enough are placed together, or none.
struct PodSet {
  /// Those that would make the job whole.
  static PodSet gang_of(const Job& job) {
    return {
        job, {job.pending.begin(), job.pending.end()}, std::max(job.min_member - job.view.started, 1), true};
  }
  static PodSet all_of(const std::vector<Pod*>& pods) {
    return {*pods.front()->job, pods, static_cast<int32_t>(pods.size())};
  }

  /// Of each resource that some pod has, the sum of the smallest amounts among as many as must be placed.
  Resources least_sum(const std::function<Amounts(Pod&)>& amounts_of) const;

  const Job& job;
  std::vector<Pod*> pods;           ///< The pods are tried in this order.
  int32_t count = 1;                ///< How many must be placed.
  bool until_whole = false;         ///< And as many more as the job needs to be whole.
  uint32_t subgroup = no_subgroup;  ///< If set, they are all in it, and the job's domain is already chosen.
};

/// Whether a PodSet was placed, and otherwise how near it came.
struct FillStatus : Status {
  FillStatus() = default;
  explicit FillStatus(SharedPendingReason reason, int32_t pods_placed = 0)
      : Status{No}, pending_reason(std::move(reason)), placed(pods_placed) {}

  /// Makes a failure whose reason is about no single pod, and so needs no count of those that had room.
  static FillStatus untried(PendingCause cause, std::string words) {
    FillStatus status(make_pending_reason(cause, std::move(words)));
    status.tried = false;
    return status;
  }

  SharedPendingReason pending_reason;
  int32_t placed = 0;
  bool tried = true;
};

}  // namespace scoria::host
