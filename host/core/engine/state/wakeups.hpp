// Collects the events and deadlines after which unschedulable jobs are tried again.
#pragma once

#include <optional>
#include <set>
#include <unordered_set>

#include "core/model/cluster.hpp"

namespace scoria::host {

/// A time at which the engine looks at something again.
struct Deadline {
  enum Subject : uint8_t { Everything, OneJob, OnePod, OnePlugin };

  Millis time;
  Subject subject = Everything;
  std::string key;  ///< The job's key, the pod's UID or the plugin's name. It may be gone by then.

  auto operator<=>(const Deadline&) const = default;
};

class Wakeups {
 public:
  explicit Wakeups(const Cluster& cluster) : cluster_(cluster) {}

  // Each of these events may have made room. Jobs that wait for room wake at once, and nominations are
  // reviewed.
  void room_freed() { room_ = true; }
  void node_changed() { room_ = true; }
  void object_changed() { room_ = true; }
  void limits_changed() { room_ = true; }
  void nomination_made() { room_ = true; }
  void retry_requested() { room_ = true; }

  // These events make no room, so they wake jobs only once no other job is ready.
  void workload_changed() { workload_ = true; }
  /// The queue's jobs may now evict, as after a new share.
  void rights_gained(const Queue& queue) { new_rights_.insert(&queue); }

  /// The queues' shares must be divided again.
  void demand_changed() { demand_ = true; }
  bool take_demand_change() { return std::exchange(demand_, false); }

  bool may_have_room() const { return room_; }
  bool has_lesser_change() const { return workload_ || !new_rights_.empty(); }
  const std::unordered_set<const Queue*>& new_rights() const { return new_rights_; }
  void jobs_woken() {
    room_ = workload_ = false;
    if (!new_rights_.empty()) new_rights_ = {};
  }

  /// Returns the time `delay` from now, at which the job will be woken.
  Millis wake_after(Millis delay, const Job& job) {
    deadlines_.insert({cluster_.now() + delay, Deadline::OneJob, job.key});
    return cluster_.now() + delay;
  }
  void wake_at(Millis time, const Pod& pod) {
    deadlines_.insert({time, Deadline::OnePod, pod.object.meta.uid});
  }
  /// Wakes every waiting job at about this time, and returns when exactly.
  /// With a plugin's name, what that one has refused outright is asked again too.
  Millis wake_all_at(Millis time, std::string plugin = "") {
    // Whole seconds, so that a burst of deadlines wakes everything once.
    constexpr Millis second = 1000;
    time = (Quantity(time) + Quantity(second - 1)).units() / second * second;
    const Deadline::Subject subject = plugin.empty() ? Deadline::Everything : Deadline::OnePlugin;
    if (time > cluster_.now()) deadlines_.insert({time, subject, std::move(plugin)});
    return time;
  }

  std::optional<Millis> next_deadline() const {
    return deadlines_.empty() ? std::nullopt : std::optional(deadlines_.begin()->time);
  }
  /// Removes the earliest deadline if it has passed.
  std::optional<Deadline> take_due() {
    if (deadlines_.empty() || deadlines_.begin()->time > cluster_.now()) return std::nullopt;
    Deadline due = std::move(deadlines_.extract(deadlines_.begin()).value());
    room_ |= due.subject == Deadline::Everything || due.subject == Deadline::OnePlugin;
    return due;
  }
  void inherit_deadlines(const Wakeups& old) {
    deadlines_.insert(old.deadlines_.begin(), old.deadlines_.end());
  }

 private:
  const Cluster& cluster_;
  bool room_ = false;
  bool workload_ = false;
  bool demand_ = false;
  std::unordered_set<const Queue*> new_rights_;
  std::set<Deadline> deadlines_;
};

}  // namespace scoria::host
