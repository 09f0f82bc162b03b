// One job's turn: admission, then its whole gang or else one more pod, in free room or else by eviction.
#pragma once

#include "core/engine/preemption/preemptor.hpp"
#include "core/engine/queue/enqueuer.hpp"
#include "core/engine/queue/queue_gate.hpp"

namespace scoria::host {

class JobAttempt {
 public:
  JobAttempt(const Framework& framework, Preemptor& preemptor, Enqueuer& enqueuer, QueueGate& gate, Job& job)
      : framework_(framework), preemptor_(preemptor), enqueuer_(enqueuer), gate_(gate), job_(job) {}

  Decision run();

 private:
  bool waits_its_turn();
  bool admit();
  bool viable();
  void place_next_pod();
  void start_with_any_pod();
  void start_gang();
  void resume_set_aside();
  void roll_back();
  void finish_eviction();

  SchedulingStatus place_pod(Pod& pod);
  bool make_room(const PodSet& pod_set, SchedulingStatus& failure);
  bool take_room(const PodSet& pod_set, SchedulingStatus& failure);
  bool place_over_holds(const PodSet& pod_set, const EvictionRights& rights);
  SchedulingStatus commit(Transaction& transaction) {
    return framework_.committer.commit(transaction, decision_);
  }

  void stall(const SchedulingStatus& failure);
  void fail_whole(const SchedulingStatus& failure);

  Framework framework_;
  EngineContext& context_ = framework_.context;
  Preemptor& preemptor_;
  Enqueuer& enqueuer_;
  QueueGate& gate_;
  Job& job_;
  Decision decision_;
};

/// What the nodes' sums must offer before the next turn of a job that has just failed can succeed.
RoomNeed room_need_of(const Framework& framework, Job& job);

}  // namespace scoria::host
