// Collects the events and deadlines after which unschedulable jobs are tried again.
#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "core/model/cluster.hpp"

namespace scoria::host {

/// A time at which the engine looks at something again.
struct Deadline {
  enum Subject : uint8_t { Everything, OneJob, OnePod, OneNode, OnePlugin };

  Millis time;
  Subject subject = Everything;
  std::string key;  ///< The job's key, the pod's UID, or a node's or a plugin's name. It may be gone by then.

  auto operator<=>(const Deadline&) const = default;
};

/// What has happened since parked jobs were last woken. The queues are all in the tree.
struct Events {
  WakeOn kinds = WakeOn::OwnChange;  ///< These concern the jobs of every queue.
  /// By queue, the lowest priority of a job whose pods may have become evictable.
  std::unordered_map<const Queue*, int32_t> preemptees;
  /// The queues whose jobs may have gained a right to evict. With false, only those that outrank others have.
  std::unordered_map<const Queue*, bool> rights;
  std::unordered_set<const Queue*> turns;
};

class Wakeups {
 public:
  explicit Wakeups(const Cluster& cluster) : cluster_(cluster) {}

  // Each of these events may have made room, so it wakes jobs at once.
  void room_freed() { note(WakeOn::Departure); }
  void node_changed() { note(WakeOn::Cluster); }
  void object_changed() { note(WakeOn::Object); }
  void retry_requested() { note(WakeOn::Cluster); }
  /// Every job is woken after a change of the queues, and earlier events may name queues that have gone.
  void queues_changed() { events_ = {.kinds = WakeOn::Cluster}; }
  void turn_ended(const Queue& queue) { events_.turns.insert(&queue); }

  // These events make no room, so they wake jobs only once no other job is ready.
  void workload_changed() { note(WakeOn::Placement | WakeOn::Crowding); }
  void pod_took_room(const Pod& pod) {
    // Every request has one of `pods`.
    note(pod.request().raw()->count > 1 ? WakeOn::Placement | WakeOn::Crowding : WakeOn::Placement);
  }
  void borrowing_changed() { note(WakeOn::Borrower); }
  void pod_arrived() { events_.kinds |= WakeOn::Arrival; }
  void shares_changed() { note(WakeOn::Shares); }
  void preemptee_changed(const Job& job) {
    ++epoch_;
    const auto& priorities = job.queue->jobs_by_priority;
    if (priorities.empty() || priorities.rbegin()->first <= job.priority) return;
    int32_t& lowest = events_.preemptees.try_emplace(job.queue, job.priority).first->second;
    lowest = std::min(lowest, job.priority);
    // Preempting it may bring another job within a share.
    for (const Queue* queue = job.queue; queue->parent != nullptr; queue = queue->parent) {
      if (!queue->share.empty()) rights_gained(*job.queue, false);
    }
  }
  void rights_gained(const Queue& queue, bool by_every_job = true) {
    ++epoch_;
    events_.rights[&queue] |= by_every_job;
  }
  /// A plugin may read anything of a node, so the jobs that seem unaffected are still retried now and then.
  void node_edited() {
    constexpr Millis retry_delay = 60'000;
    note(WakeOn::NodeEdit);
    if (edits_retried_at_ <= cluster_.now()) edits_retried_at_ = wake_all_at(cluster_.now() + retry_delay);
  }

  /// The queues' shares must be divided again.
  void demand_changed() { demand_ = true; }
  bool take_demand_change() { return std::exchange(demand_, false); }

  bool may_have_room() const { return overlap(events_.kinds, WakeOn::Room) || !events_.turns.empty(); }
  bool cluster_changed() const { return overlap(events_.kinds, WakeOn::Cluster); }
  bool has_lesser_change() const {
    return events_.kinds != WakeOn::OwnChange || !events_.preemptees.empty() || !events_.rights.empty();
  }
  Events take_events() { return std::exchange(events_, {}); }
  /// Rises with each event, so a search that failed would fail again while it stays the same.
  uint64_t epoch() const { return epoch_; }

  /// Returns the time `delay` from now, at which the job will be woken.
  Millis wake_after(Millis delay, const Job& job) {
    deadlines_.insert({cluster_.now() + delay, Deadline::OneJob, job.key});
    return cluster_.now() + delay;
  }
  void wake_at(Millis time, const Pod& pod) {
    deadlines_.insert({time, Deadline::OnePod, pod.object.meta.uid});
  }
  void wake_at(Millis time, const Node& node) { deadlines_.insert({time, Deadline::OneNode, node.name}); }
  /// Wakes every waiting job at about this time, and returns when exactly.
  /// With a plugin's name, what that one has refused outright is asked again too.
  Millis wake_all_at(Millis time, std::string plugin = "") {
    time = whole_second_from(time);
    const Deadline::Subject subject = plugin.empty() ? Deadline::Everything : Deadline::OnePlugin;
    if (time > cluster_.now()) deadlines_.insert({time, subject, std::move(plugin)});
    return time;
  }
  /// Rounds up, so that a burst of deadlines wakes everything once.
  static Millis whole_second_from(Millis time) {
    constexpr Millis second = 1000;
    return (Quantity(time) + Quantity(second - 1)).units() / second * second;
  }

  std::optional<Millis> next_deadline() const {
    return deadlines_.empty() ? std::nullopt : std::optional(deadlines_.begin()->time);
  }
  /// Removes the earliest deadline if it has passed.
  std::optional<Deadline> take_due() {
    if (deadlines_.empty() || deadlines_.begin()->time > cluster_.now()) return std::nullopt;
    Deadline due = std::move(deadlines_.extract(deadlines_.begin()).value());
    if (due.subject == Deadline::Everything || due.subject == Deadline::OnePlugin) note(WakeOn::Cluster);
    return due;
  }
  void inherit_deadlines(const Wakeups& old) {
    deadlines_.insert(old.deadlines_.begin(), old.deadlines_.end());
  }

 private:
  void note(WakeOn kind) {
    events_.kinds |= kind;
    ++epoch_;
  }

  const Cluster& cluster_;
  Events events_;
  uint64_t epoch_ = 0;
  bool demand_ = false;
  Millis edits_retried_at_ = 0;
  std::set<Deadline> deadlines_;
};

}  // namespace scoria::host
