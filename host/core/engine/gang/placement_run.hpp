#pragma once

#include "core/engine/placement/committer.hpp"
#include "core/engine/placement/placer.hpp"
#include "core/engine/preemption/victims.hpp"

namespace scoria::host {

/// The parts of the engine that place pods, for those that need them all.
struct Tools {
  Context& context;
  Shapes& shapes;
  Assessor& assessor;
  Placer& placer;
  Committer& committer;
};

/// Why a pod or a gang was not placed, and what could change that.
struct Failure {
  SharedWait wait;
  Cure cure = Cure::OwnChange;
};

/// Where a search puts pods, one at a time: in free room. A Plan also makes room.
class Trial {
 public:
  Trial(const Tools& tools, Transaction& transaction) : tools_(tools), log_(transaction) {}
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  virtual ~Trial() = default;

  const Tools& tools() const { return tools_; }
  Transaction::Mark mark() const { return log_.mark(); }

  /// A failure changes nothing.
  virtual bool place(Pod& pod) { return tools_.placer.place(pod, log_); }
  /// Call when place() has just failed. Notes the cure, and returns the reason.
  virtual SharedWait account_for_miss(Pod& pod);
  virtual void undo_to(Transaction::Mark mark) { log_.undo_to(mark); }
  /// Of the victims that were taken since.
  virtual Cost cost_since(Transaction::Mark /*mark*/) const { return {}; }

  void note(Cure cure) { cure_ = std::max(cure_, cure); }
  /// What could cure any of the failures so far.
  Cure cure() const { return cure_; }

  bool may_evict = false;

 protected:
  Tools tools_;

 private:
  Transaction& log_;
  Cure cure_ = Cure::OwnChange;
};

}  // namespace scoria::host
