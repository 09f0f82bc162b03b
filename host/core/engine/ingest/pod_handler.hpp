// Keeps each pod's allocation in step with its object.
#pragma once

#include "core/engine/ingest/arrival_notifier.hpp"
#include "core/engine/ingest/grant_reader.hpp"
#include "core/engine/ingest/job_handler.hpp"
#include "core/engine/placement/shapes.hpp"

namespace scoria::host {

class PodHandler {
 public:
  PodHandler(EngineContext& context, SchedulingQueue& scheduling_queue, Shapes& shapes, JobHandler& jobs)
      : context_(context), scheduling_queue_(scheduling_queue), shapes_(shapes), jobs_(jobs) {}

  void apply(PodObject object);
  void apply(const PodGone& gone);
  void apply(const BindSucceeded& result);
  void apply(const BindFailed& result);

  /// Takes a pod out of the ledger, so that it or its node's cards may change, and returns what it held.
  Allocation withdraw(Pod& pod);

  /// Enters a withdrawn pod in the ledger, as its object and what it held before imply.
  void enter(Pod& pod, Allocation before, bool cards_changed = false);

  /// Brings the pod's allocation up to date with its object and the time.
  void reenter(Pod& pod) { enter(pod, withdraw(pod)); }

  /// Whether the pod is bound, and the suppliers no longer say that it takes what it was entered with.
  bool takes_otherwise(Pod& pod) const;

  /// From now on, and for a time, the pod counts against the others at its queue's gate.
  void pass_queue_gate(Pod& pod);

  /// Returns what a pod that has finished held, if its node is still known.
  std::optional<Allocation> past_allocation(Pod& pod);

  /// While set, a pod that this cluster has on a node joins the job and the queue that it has there.
  const Cluster* predecessor = nullptr;

 private:
  bool only_status_changed(const Pod& pod, const PodObject& object) const;
  void note_any_end(const Pod& pod, const PodObject& object);
  void note_arrival(Pod& pod);
  void check_late_pin(const Pod& known, PodObject& object);
  void expect_return(const Pod& pod);
  void keep_room_of_member(const Pod& pod, Millis leaves_by);
  void note_victim(const Pod& pod);
  void refresh(Pod& pod, PodObject object);
  void adopt(Pod& pod, PodObject object, bool ours, std::string_view charged_queue);
  void begin_gate_pass(Pod& pod);
  void disown(Pod& pod);
  void count_as_others(const Pod& pod, int change);
  Allocation allocation_of(Pod& pod, Allocation before, bool cards_changed);
  Allocation unplaced_allocation(Pod& pod);

  EngineContext& context_;
  SchedulingQueue& scheduling_queue_;
  Shapes& shapes_;
  JobHandler& jobs_;
  PodArrivalNotifier arrival_notifier_{context_, shapes_};
  GrantReader grants_{context_};
  uint64_t arrivals_ = 0;
  std::vector<ChipIndex> chips_;
};

}  // namespace scoria::host
