// The kinds of event after which a job that has failed is tried again.
#pragma once

#include <cstdint>

namespace scoria::host {

/// The values are flags, and a job is always tried again after a change of its own.
enum class WakeOn : uint16_t {
  OwnChange = 0,
  Cluster = 1,      ///< A node's labels, taints, cards or amounts change, or the queues do, or time is up.
  Departure = 2,    ///< A pod or a reservation gives room or quota back.
  Object = 4,       ///< An object changes that a plugin observes.
  Placement = 8,    ///< A pod takes room, or a job is admitted.
  NodeEdit = 16,    ///< A node changes in any other way, as in an annotation.
  Preemptee = 32,   ///< A pod of lower priority in the job's queue may have become evictable.
  Borrower = 64,    ///< A borrower's pod may have become evictable.
  Shares = 128,     ///< Any queue's share changes.
  Turn = 256,       ///< A job no longer holds up the queue.
  Arrival = 512,    ///< A waiting pod arrives.
  Crowding = 1024,  ///< The same as Placement, but not for a pod that requests nothing.

  Room = Cluster | Departure | Object,
  Anything = Room | Placement | NodeEdit | Preemptee | Borrower,
};

constexpr WakeOn operator|(WakeOn a, WakeOn b) {
  return static_cast<WakeOn>(static_cast<uint16_t>(a) | static_cast<uint16_t>(b));
}

constexpr WakeOn& operator|=(WakeOn& a, WakeOn b) {
  return a = a | b;
}

constexpr bool overlap(WakeOn a, WakeOn b) {
  return (static_cast<uint16_t>(a) & static_cast<uint16_t>(b)) != 0;
}

}  // namespace scoria::host
