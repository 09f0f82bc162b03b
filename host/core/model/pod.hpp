// The scheduler's record of a pod, and what it holds.
#pragma once

#include "core/model/change.hpp"
#include "core/model/reasons.hpp"
#include "core/model/resource_table.hpp"
#include "scoria/abi/device.h"

namespace scoria::host {

struct Job;
struct Node;
struct Shape;

constexpr uint32_t no_subgroup = SCORIA_NO_SUBGROUP;

enum class PodState : uint8_t {
  Ignored,  ///< Deleted before it had a node.
  Gated,
  Pending,
  Held,     ///< Room is kept for it, which others may not have left yet.
  Binding,  ///< Placed, and its Binding is on its way.
  Bound,
  Terminating,
  TentativelyRemoved,  ///< Taken off its node for the length of a transaction.
  Succeeded,
  Failed,
};

constexpr bool takes_room(PodState state) {
  return state >= PodState::Held && state <= PodState::Terminating;
}

struct Grant {
  ChipIndex chip;
  scoria_grant part;
};

struct CardHold {
  ChipIndex chip;
  uint32_t card;
  scoria_tenant tenant;
};

/// A pod's request with what the supply hooks add to it. It is null for a pod that they know nothing of.
using SuppliedRequest = std::shared_ptr<const Resources>;

/// All that one pod holds. It is only ever replaced whole, through the Ledger.
struct Allocation {
  PodState state = PodState::Ignored;
  bool leaves_soon = false;  ///< It is terminating, and neither overdue nor beyond `longest_grace_wait`.
  bool pinned = false;       ///< No eviction can take it back.
  Node* node = nullptr;
  std::vector<Grant> grants;            ///< Grants go by container, as annotations list them.
  std::vector<CardHold> cards;          ///< By card, as they count.
  Resources charge;                     ///< For a pending pod, the most that it is likely to be.
  std::vector<ChipIndex> closed_chips;  ///< It has cards of these, and nobody knows which.
  SuppliedRequest request;
};

/// What is known of the annotations that record a bound pod's cards. Later is better.
enum class RecordState : uint8_t {
  Unchecked,
  CardsUnknown,
  CardsKnown,  ///< They have named all its cards, but hold less than its limits ask.
  Sound,
};

/// One key from each plugin that has an order. Compared in turn, and lower goes first.
using SortKeys = std::vector<int64_t>;

/// What the engine remembers of a pod in any state, which no object records. A reload copies it whole.
struct DurablePodState {
  Millis safe_until = 0;  ///< A pod that was placed by eviction is safe from reclaim until then.
  Millis retry_at = 0;    ///< After a failed bind, it counts as gated until then.
  /// Once it has passed its queue's gate, it counts against the pods at that gate until this time.
  Millis gate_pass_ends = 0;
  int failed_binds = 0;
  bool evicted = false;  ///< This scheduler, and not its owner, has ended it.
  EvictionKind evicted_for = EvictionKind::Preemption;
  Millis queue_time_limit =
      0;  ///< Its queue had this limit when it was placed, which its object may not show yet.
  /// Where it was placed and needed a quiet node, the latest last. After a failed bind, other nodes go first.
  std::vector<std::string> tried_nodes;
};

struct Pod : DurablePodState {
  explicit Pod(uint64_t arrival_order) : arrival(arrival_order) {}
  Pod(const Pod&) = delete;
  Pod& operator=(const Pod&) = delete;

  PodState state() const { return allocation.state; }
  /// Returns what it takes of its node under this allocation, or while it waits, the least that it will.
  const Resources& request(const Allocation& under) const {
    return under.request ? *under.request : object.request;
  }
  const Resources& request() const { return request(allocation); }
  /// When it has gone at the latest, if it starts at this time.
  Millis gone_by(Millis start) const {
    return run_time.is_limited() ? run_time.stops_at(start) + object.grace_period : unknown_end;
  }
  /// When its run began. It must be bound.
  Millis start_time() const { return object.started.value_or(view.scheduled); }
  std::string full_name() const { return concat(object.meta.namespace_name, "/", object.meta.name); }

  bool waits_at_queue_gate() const {
    return state() == PodState::Gated && object.queue_gated && !past_queue_gate;
  }

  /// Brings `view` up to date.
  void publish();

  scoria_pod view{};
  PodObject object;
  const uint64_t arrival;
  int32_t priority = 0;
  bool may_preempt = true;
  bool movable = false;
  RunTime run_time;    ///< It comes from the pod, its group, its owner and its queue.
  Job* job = nullptr;  ///< Another scheduler's pod has no job.
  uint32_t role = 0;
  uint32_t subgroup = no_subgroup;
  bool confines = false;               ///< It gives cause to keep its job within a domain.
  SharedPendingReason grouping_fault;  ///< Why `subgroup` and `confines` are not known.

  Allocation allocation;
  /// Its annotations when it was bound. Grants are read from these alone, so later edits change nothing.
  Document device_record;
  Millis leaves_by = 0;          ///< A terminating pod's grace period ends then.
  Millis held_until = 0;         ///< A nominated pod's hold ends then.
  bool past_queue_gate = false;  ///< `gate_pass_ends` lay ahead when the Ledger last entered the pod.
  RecordState record_state = RecordState::Unchecked;
  bool claims_share = false;  ///< Its nomination rests on its queue's share alone.
  bool nominated = false;     ///< It is held because pods are being evicted for it.

  SharedPendingReason pending_reason;  ///< Why it is pending or held.
  std::shared_ptr<Shape> shape;
  SortKeys keys;

  // Its place in the lists that hold it.
  uint32_t job_slot = 0;
  uint32_t node_slot = 0;
  PodState indexed_as = PodState::Ignored;  ///< Its state outside any transaction.
  bool status_changes = false;
};

/// The order in which a job's pods are placed.
struct PlacedFirst {
  bool operator()(const Pod* a, const Pod* b) const {
    return std::tie(a->keys, a->object.meta.created, a->arrival) <
           std::tie(b->keys, b->object.meta.created, b->arrival);
  }
};

/// The order in which a job's pods are evicted: the least important and youngest first.
struct EvictedFirst {
  bool operator()(const Pod* a, const Pod* b) const { return PlacedFirst()(b, a); }
};

}  // namespace scoria::host
