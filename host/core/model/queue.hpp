// The scheduler's record of a queue.
#pragma once

#include <map>

#include "core/model/job.hpp"

namespace scoria::host {

/// Which resources a queue's share names, and in which of those the queue holds more.
struct Standing {
  ResourceMask named = 0;
  ResourceMask above = 0;

  bool operator==(const Standing&) const = default;
};

/// It exists while it has an object or jobs, and `root` and the default queue always do.
struct Queue {
  Queue(std::string_view queue_name, uint64_t arrival_order) : name(queue_name), arrival(arrival_order) {
    publish();
  }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  bool has_object() const { return static_cast<bool>(object.meta.document.root()); }

  /// Whether this is `ancestor` or lies below it. The root also takes in the queues outside the tree.
  bool within(const Queue& ancestor) const {
    const Queue* queue = this;
    while (queue != nullptr && queue != &ancestor) queue = queue->parent;
    return queue != nullptr || (ancestor.in_tree && ancestor.parent == nullptr);
  }

  /// Jobs name it, and it does not exist.
  bool missing() const { return !in_tree && !has_object(); }

  /// The nearest queue from this one up whose list of namespaces lacks this one, or null.
  const Queue* refusing(std::string_view namespace_name) const {
    const Queue* queue = this;
    for (; queue != nullptr; queue = queue->parent) {
      const auto& allowed = queue->object.namespaces;
      if (allowed && !std::ranges::binary_search(*allowed, namespace_name)) break;
    }
    return queue;
  }

  /// Brings `view` up to date.
  void publish();

  scoria_queue view{};
  const std::string name;
  const uint64_t arrival;
  QueueObject object;
  std::map<int32_t, size_t> jobs_by_priority;  ///< How many it has of each.

  // Its place in the tree.
  bool in_tree = false;
  Queue* parent = nullptr;
  std::vector<Queue*> children;
  std::vector<const scoria_queue*> child_views;
  std::string problem;  ///< Why no job in or below it may start.

  Resources share;
  Tally allocated;  ///< Each tally includes the queues below.
  Tally reserved;
  Tally demand;
  Tally ungated;  ///< What the waiting pods that have lately passed its gate ask for.
  Tally leaving;  ///< The part of `allocated` whose pods leave soon.
  Tally pinned;   ///< The part of `allocated` that no eviction can take back.

  // Lending keeps these members.
  Standing standing;
  Resources settled_share;  ///< The share when the engine last settled, and what it had left then.
  Resources headroom;

  std::set<Job*, CheapestVictimFirst> victims;  ///< Its jobs that have bound pods.

  // The SchedulingQueue and the Timetable keep these members.
  std::set<Job*, TriedFirst> ready;
  size_t ready_below = 0;
  const Job* stalled_head = nullptr;  ///< In a fifo queue, later jobs wait behind this one.
  std::set<Job*, TriedFirst> line;    ///< Its jobs that wait for room or quota to start.
  Job* reserved_for = nullptr;        ///< Its one job that has a reservation.
  uint64_t served_front = 0;          ///< The job with this id has had a turn as the first in line.
  uint64_t blocked_front = 0;         ///< The job with this id needs room that another queue has reserved.
  SortKeys keys;
  bool keys_stale = true;
};

}  // namespace scoria::host
