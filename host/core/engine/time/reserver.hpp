// Gives the first job in each queue's line a reservation, plans it again as pods come and go, and evicts its
// borrowers once they are the last obstacle.
#pragma once

#include "core/engine/preemption/preemptor.hpp"

namespace scoria::host {

class Reserver {
 public:
  Reserver(const Framework& framework, Preemptor& preemptor) : framework_(framework), preemptor_(preemptor) {}

  /// Call it at the end of each turn in which a job has failed to start.
  void note_failure(Job& job, const SchedulingStatus& failure);
  /// Call it before each turn. It returns true if it has woken a job or changed a reservation.
  bool review(Decision& decision);
  /// Ends the job's reservation, if it has one.
  void release(Job& job);

 private:
  void try_to_reserve(Job& job);
  bool displace_younger_holders(const Job& job, const Reservation& plan);
  void admit_without_pods(Job& job);
  bool passes_once_pods_end(Job& job);
  void step_out_of_line(Job& job);
  bool wake_first_in_line();
  void plan_again(Job& job, Decision& decision);
  void adopt(Job& job, Reservation plan);
  Millis end_loans_at(const Job& job) const;
  void end_loans(Job& job, Decision& decision);

  Framework framework_;
  EngineContext& context_ = framework_.context;
  Preemptor& preemptor_;
};

}  // namespace scoria::host
