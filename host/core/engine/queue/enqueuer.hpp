// Admits PodGroups, which Volcano calls to enqueue them, and keeps what they reserve within the limits.
#pragma once

#include "core/engine/preemption/preemptor.hpp"

namespace scoria::host {

class Enqueuer {
 public:
  Enqueuer(const Framework& framework, Preemptor& preemptor) : framework_(framework), preemptor_(preemptor) {}

  /// Call it in the turn of a job that is not admitted.
  SchedulingStatus admit(Job& job);

  /// Call when an admitted job has failed to start. It loses its admission if idle nodes would not hold it.
  void revoke_if_hopeless(Job& job, const SchedulingStatus& failure);

  /// Call when the queues have changed.
  void limits_changed() { limits_changed_ = true; }

  /// Checks the jobs that would reserve more than was approved: tenants can write a group's phase, raise its
  /// minResources, and delete the pods that stood in for those. False if there was nothing to check.
  bool review();

 private:
  EvictionRights rights_for_admission(const Job& job) const;
  bool fits(Job& job, const EvictionRights& rights);
  bool fits_anew(Job& job, const EvictionRights& rights);
  bool within_share(const Job& job, Amounts more) const;
  bool yields(const Job& other, const Job& job, Resource contested) const;
  bool fits_without_borrowers(Job& job, const EvictionRights& rights);
  void deny(Job& job);

  Framework framework_;
  EngineContext& context_ = framework_.context;
  Preemptor& preemptor_;
  bool limits_changed_ = false;
};

}  // namespace scoria::host
