// One job's turn: admission, then its whole gang or else one more pod, in free room or else by moves or
// eviction.
#pragma once

#include "core/engine/preemption/preemptor.hpp"
#include "core/engine/queue/enqueuer.hpp"
#include "core/engine/queue/queue_gate.hpp"
#include "core/engine/time/backfill.hpp"
#include "core/engine/time/reserver.hpp"

namespace scoria::host {

class JobAttempt {
 public:
  JobAttempt(const Framework& framework, Preemptor& preemptor, Enqueuer& enqueuer, QueueGate& gate,
             Reserver& reserver, Job& job)
      : framework_(framework),
        preemptor_(preemptor),
        enqueuer_(enqueuer),
        gate_(gate),
        reserver_(reserver),
        job_(job) {}

  Decision run();

 private:
  bool waits_its_turn();
  bool admit();
  bool viable();
  void place_next_pod();
  void start_with_any_pod();
  void start_gang();
  void try_to_place();
  bool start_in_kept_room();
  bool awaits_moves();
  void roll_back();
  void finish_eviction();

  SchedulingStatus place_pod(Pod& pod);
  bool make_room(const PodSet& pod_set, SchedulingStatus& failure);
  bool take_room(const PodSet& pod_set, SchedulingStatus& failure);
  SchedulingStatus place(const Backfill::Attempt& attempt, Transaction& transaction);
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
  Reserver& reserver_;
  Job& job_;
  RoomGuard guard_{framework_, job_, RoomGuard::Mode::Turn};
  Decision decision_;
};

/// What the nodes' sums must offer before the next turn of a job that has just failed can succeed.
RoomNeed room_need_of(const Framework& framework, Job& job);

}  // namespace scoria::host
