// Knows all the room that is promised and not in the ledger: reservations, and room that is kept for a pod
// that is about to come. It also keeps each queue's line of waiting jobs.
#pragma once

#include "core/engine/state/wakeups.hpp"

namespace scoria::host {

/// Only this class writes the kept rooms, a queue's line and its `reserved_for`, and makes or ends a job's
/// reservation.
class Timetable {
 public:
  struct KeptOnNode {
    const std::string* job_key;
    const KeptRoom* room;
  };

  Timetable(Cluster& cluster, Wakeups& wakeups) : cluster_(cluster), wakeups_(wakeups) {}

  /// Whether any free room may be out of bounds to some pod.
  bool restricts_placement() const {
    return !holders_.empty() || !kept_.empty() || !maintained_nodes.empty();
  }

  void join_line(Job& job);
  void leave_line(Job& job);
  /// Whether no job that waits in its queue, or has the reservation there, comes before this one.
  static bool is_first(const Job& job);
  /// The names of the queues whose first job may be owed a turn. The Reserver removes those that it has
  /// served.
  std::set<std::string>& changed_lines() { return changed_lines_; }

  const std::set<Job*, ByArrival>& holders() const { return holders_; }
  std::span<Job* const> holders_on(const Node& node) const;
  /// Gives the job this reservation, in place of any that it or its queue had.
  void reserve(Job& job, Reservation reservation);
  /// It does nothing for a job without a reservation. Call it before the job changes its queue.
  void release(Job& job);
  void mark_stale(const Job& job);
  void mark_all_stale();
  /// Call it whenever a pod has really changed. The node is one that it is on or has left, or null.
  void pod_changed(const Pod& pod, const Node* node);
  void note_departure() { has_departure_ = true; }
  bool take_departure() { return std::exchange(has_departure_, false); }
  bool take_stale() { return std::exchange(has_stale_, false); }

  const KeptByJob& kept() const { return kept_; }
  std::span<const KeptRoom> kept_for(const Job& job) const;
  std::span<const KeptOnNode> kept_on(const Node& node);
  /// The pod has this allocation, or had it last.
  KeptRoom room_of(const Pod& pod, const Allocation& allocation, KeptRoom::Purpose purpose,
                   Millis until) const;
  void keep(const std::string& job_key, KeptRoom room);
  /// The pod has been given room, so one that was kept for its job is free. Returns that one.
  std::optional<KeptRoom> use_kept_room(const Pod& pod);
  void drop_kept_rooms(const Job& job, KeptRoom::Purpose purpose);
  void drop_expired_rooms();

  /// A job is evicted from reserved room at most once, so then it borrows no more.
  void note_displaced(const std::string& job_key, Millis time);
  bool was_displaced(const Job& job) const;
  const std::map<std::string, Millis, std::less<>>& displaced() const { return displaced_; }

  /// Rises whenever something changes that a new leader should know of.
  uint64_t revision = 0;
  std::set<std::string> reordered_lines;  ///< The jobs of these queues may have other places in line by now.
  std::set<std::string> maintained_nodes;
  bool has_run_times = false;  ///< Some pod has had a time limit or an estimate.

 private:
  void unfile(Job& job);
  void unblock_lines(const Queue* also);
  void kept_rooms_changed();
  void kept_room_released();
  void drop_kept_if(KeptByJob::iterator entry, const std::function<bool(const KeptRoom&)>& is_over);

  Cluster& cluster_;
  Wakeups& wakeups_;
  std::set<std::string> changed_lines_;
  std::set<Job*, ByArrival> holders_;
  std::unordered_map<NodeIndex, std::vector<Job*>> holders_by_node_;
  std::unordered_multimap<const Pod*, const Job*> awaited_;
  bool has_departure_ = false;
  bool has_stale_ = false;
  KeptByJob& kept_ = cluster_.kept_rooms;
  std::optional<NameMap<std::vector<KeptOnNode>>> kept_by_node_;
  Millis first_expiry_ = unknown_end;
  std::map<std::string, Millis, std::less<>> displaced_;
};

}  // namespace scoria::host
