// Places a job's pods in free room without delaying a reserved start. They may end in time, leave enough room
// on any nodes, or borrow the room until they are the last obstacle.
#pragma once

#include "core/engine/time/room_guard.hpp"

namespace scoria::host {

class Backfill {
 public:
  /// Places pods tentatively, or leaves the transaction empty.
  using Attempt = std::function<SchedulingStatus()>;

  Backfill(const Framework& framework, Job& job, RoomGuard& guard)
      : framework_(framework), job_(job), guard_(guard) {}

  SchedulingStatus place(const Attempt& attempt, Transaction& transaction);
  /// Call it once the pods that place() has placed are committed.
  void record_loans();

 private:
  SchedulingStatus away_from_drains(const Attempt& attempt);
  SchedulingStatus check_reservations(const Transaction& transaction, bool nodes_checked);
  SchedulingStatus check_kept_quota();
  bool is_delayed(const Job& holder, bool nodes_checked);
  bool takes_its_quota(const Job& holder) const;
  bool has_other_room(const Job& holder) const;
  bool is_expected_to_end_by(Millis time) const;
  bool may_borrow_from(const Job& holder);

  const Framework& framework_;
  EngineContext& context_ = framework_.context;
  Job& job_;
  RoomGuard& guard_;
  std::vector<Pod*> pods_;
  std::vector<Job*> lenders_;
};

}  // namespace scoria::host
