#pragma once

#include "engine/herald.hpp"
#include "engine/job_intake.hpp"
#include "engine/shapes.hpp"

namespace scoria::host {

/// Keeps each pod's holding in step with its object.
class PodIntake {
 public:
  PodIntake(Context& context, Agenda& agenda, Shapes& shapes, JobIntake& jobs)
      : context_(context), agenda_(agenda), shapes_(shapes), jobs_(jobs) {}

  void apply(PodObject object);
  void apply(const PodGone& gone);
  void apply(const BindSucceeded& result);
  void apply(const BindFailed& result);

  /// Takes a pod off the books, so that it or its node's cards may change, and returns what it held.
  Holding withdraw(Pod& pod);

  /// Enters it again, as its object and what it held before now imply.
  void enter(Pod& pod, Holding before, bool warn = false);

  /// Both at once.
  void reenter(Pod& pod) { enter(pod, withdraw(pod)); }

 private:
  bool only_status_changed(const Pod& pod, const PodObject& object) const;
  void refresh(Pod& pod, PodObject object);
  void adopt(Pod& pod, PodObject object, bool ours);
  void disown(Pod& pod);
  void count_as_others(const Pod& pod, int change);
  Holding holding_of(Pod& pod, Holding before, bool warn);
  Holding unplaced_holding(Pod& pod);
  std::vector<Grant> decode_grants(const Pod& pod, const Node& node, bool warn);

  Context& context_;
  Agenda& agenda_;
  Shapes& shapes_;
  JobIntake& jobs_;
  Herald herald_{context_, shapes_};
  uint64_t arrivals_ = 0;
  std::vector<ChipIndex> chips_;
  Proposal parts_;
};

}  // namespace scoria::host
