// Admits PodGroups, which Volcano calls to enqueue them, and keeps what they reserve within the limits.
#pragma once

#include "core/engine/preemption/preemptor.hpp"
#include "core/engine/queue/scheduling_queue.hpp"

namespace scoria::host {

class Enqueuer {
 public:
  Enqueuer(const Tools& tools, Agenda& agenda, Evictor& evictor)
      : tools_(tools), context_(tools.context), agenda_(agenda), evictor_(evictor) {}

  /// In the turn of a job that is not admitted. Nothing for success.
  std::optional<Failure> admit(Job& job);

  /// Call when an admitted job has failed to start. It loses its admission if idle nodes would not hold it.
  void revoke_if_hopeless(Job& job, const Failure& failure);

  /// Call when the queues have changed.
  void limits_changed() { limits_changed_ = true; }

  /// Checks the jobs that would reserve more than was approved: tenants can write a group's phase, raise its
  /// minResources, and delete the pods that stood in for those. False if there was nothing to check.
  bool review();

 private:
  bool fits(Job& job, const Rights& rights);
  bool fits_anew(Job& job, const Rights& rights);
  bool within_share(const Job& job, Amounts more) const;
  bool yields(const Job& other, const Job& job, Resource contested) const;
  bool fits_without_borrowers(Job& job, const Rights& rights);
  void swap_approved(Job& job, Resources& approved);
  void deny(Job& job);

  Tools tools_;
  Context& context_;
  Agenda& agenda_;
  Evictor& evictor_;
  bool limits_changed_ = false;
};

}  // namespace scoria::host
