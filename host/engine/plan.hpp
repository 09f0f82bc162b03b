#pragma once

#include "engine/committer.hpp"
#include "engine/room_search.hpp"

namespace scoria::host {

/// The parts of the engine that place pods, for those that need them all.
struct Tools {
  Context& context;
  Shapes& shapes;
  Assessor& assessor;
  Placer& placer;
  Committer& committer;
};

/// Fixes a claimant's nodes and cards and all its victims, before anyone is evicted. It is all a trial until
/// commit().
class Plan {
 public:
  Plan(const Tools& tools, Job& job, const Rights& rights);

  /// Whether the job could be admitted if it took what it has the right to.
  bool admit();

  /// Places the pods that would make the job whole.
  bool place_gang();
  /// Places one more pod of a job that is whole.
  bool place_one(Pod& pod);

  /// Evicts the victims, unless they are only outwaited, and holds the claimant's room.
  void commit(Decision& decision);

  /// After a failure: whether the plan was good, but took the queue beyond its share.
  bool exceeded_share() const { return exceeded_share_; }
  /// After a failure: what to add to the reason for the wait. May be empty.
  std::string_view remark() const;

 private:
  void lift_leaving_pods();
  bool place(Pod& pod);
  bool finish();
  void spare_victims();
  bool place_again(std::span<Pod* const> pods);
  std::vector<Pod*> claimants_affected_by(const VictimSet::Unit& unit) const;
  bool within_share();
  std::string eviction_reason(const Pod& victim) const;

  Tools tools_;
  Job& job_;
  Transaction transaction_;
  VictimSet victims_;
  RoomSearch search_;
  Transaction::Mark leaving_end_ = 0;  ///< The log opens with the pods that are in the way for now only.
  std::vector<Pod*> claimants_;
  bool exceeded_share_ = false;
  std::vector<std::string> hopeless_;  ///< The signatures of pods for which no room was found.
};

/// Whether a terminating pod is still expected to leave.
bool expected_to_leave(const Context& context, const Pod& pod);

/// Lifts the room that is set aside for starving jobs which this one outranks. False if there is none.
bool lift_outranked_holds(const Context& context, const Rights& rights, Transaction& transaction);

}  // namespace scoria::host
