// Bounds one job's search for victims by steps, and lets the server cut it short.
#pragma once

#include "core/engine/state/engine_context.hpp"

namespace scoria::host {

class SearchBudget {
 public:
  /// Only a search that is made again afterwards may yield.
  SearchBudget(const EngineContext& context, const Job& job, size_t pods, bool may_yield = false)
      : context_(context),
        job_(job),
        may_yield_(may_yield && context.must_yield),
        whole_(context.settings.eviction_budget * static_cast<int64_t>(1 + pods / pods_per_budget)) {}

  /// Returns false once the search must end.
  bool spend(int64_t steps) {
    spent_ += steps;
    if (spent_ >= next_poll_ && may_yield_) {
      next_poll_ = spent_ + steps_between_polls;
      yielded_ = yielded_ || context_.must_yield(job_.queueing.yields);
    }
    return !ended();
  }

  /// Gives a further search as many steps as the first had.
  void renew() { spent_ = next_poll_ = 0; }

  int64_t left() const { return whole_ - spent_; }
  bool ended() const { return yielded_ || left() < 0; }
  bool yielded() const { return yielded_; }
  /// From now on the first victims that will do are taken, so that the rest suffices for a whole plan.
  bool running_low() const { return 2 * spent_ > whole_; }

 private:
  static constexpr size_t pods_per_budget = 16;
  static constexpr int64_t steps_between_polls = 64;

  const EngineContext& context_;
  const Job& job_;
  bool may_yield_;
  int64_t whole_;
  int64_t spent_ = 0;
  int64_t next_poll_ = steps_between_polls;
  bool yielded_ = false;
};

}  // namespace scoria::host
