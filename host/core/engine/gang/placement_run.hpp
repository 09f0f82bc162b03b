// Where a search puts pods, one at a time: in free room. A PlanSearch also makes room.
#pragma once

#include "core/engine/gang/pod_set.hpp"
#include "core/engine/placement/committer.hpp"
#include "core/engine/placement/placer.hpp"
#include "core/engine/state/harm.hpp"

namespace scoria::host {

class NodeIndexes;

/// The parts of the engine that place pods, for those that need them all.
struct Framework {
  EngineContext& context;
  SchedulingQueue& scheduling_queue;
  Shapes& shapes;
  NodeEvaluator& evaluator;
  Placer& placer;
  Committer& committer;
  NodeIndexes& indexes;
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
  /// The harm of the victims that were taken since the mark.
  virtual Harm harm_since(Transaction::Mark /*mark*/) const { return {}; }
  /// Guesses the harm of placing the pods in each domain, and gives nothing for one that cannot hold them.
  virtual std::vector<std::optional<Harm>> estimate(const PodSet& /*pod_set*/,
                                                    std::span<const Domain> domains) {
    return {domains.size(), Harm()};
  }

  void note(WakeOn wake_on) { wake_on_ |= wake_on; }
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
