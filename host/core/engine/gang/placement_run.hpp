// Where a search puts pods, one at a time: in free room. A PreemptionPlan also makes room.
#pragma once

#include "core/engine/gang/pod_set.hpp"
#include "core/engine/placement/committer.hpp"
#include "core/engine/placement/placer.hpp"
#include "core/engine/state/victim_cost.hpp"

namespace scoria::host {

/// The parts of the engine that place pods, for those that need them all.
struct Framework {
  EngineContext& context;
  SchedulingQueue& scheduling_queue;
  Shapes& shapes;
  NodeEvaluator& evaluator;
  Placer& placer;
  Committer& committer;
};

class PlacementRun {
 public:
  PlacementRun(const Framework& framework, Transaction& transaction)
      : framework_(framework), log_(transaction) {}
  PlacementRun(const PlacementRun&) = delete;
  PlacementRun& operator=(const PlacementRun&) = delete;
  virtual ~PlacementRun() = default;

  const Framework& framework() const { return framework_; }
  Transaction::Mark mark() const { return log_.mark(); }

  /// A failure changes nothing, except that it is noted for wake_on().
  virtual FillStatus place(Pod& pod);
  virtual void undo_to(Transaction::Mark mark) { log_.undo_to(mark); }
  /// The cost of the victims that were taken since the mark.
  virtual Cost cost_since(Transaction::Mark /*mark*/) const { return {}; }

  void note(WakeOn wake_on) { wake_on_ = std::max(wake_on_, wake_on); }
  /// The events that could help with any of the failures so far.
  WakeOn wake_on() const { return wake_on_; }

  bool may_evict = false;

 protected:
  Framework framework_;

 private:
  Transaction& log_;
  WakeOn wake_on_ = WakeOn::OwnChange;
};

}  // namespace scoria::host
