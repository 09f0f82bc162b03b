// The scheduler's record of a job: the pods of one PodGroup, or of one owner.
#pragma once

#include <map>
#include <set>

#include "core/model/pod.hpp"
#include "core/model/reservation.hpp"
#include "core/model/tally.hpp"

namespace scoria::host {

struct Queue;

/// Where a job stands among its queue's victims, by the least that can go of it. Lower goes first.
struct VictimRank {
  int32_t priority = 0;
  int32_t pods = 0;
  int64_t accelerators = 0;
  Millis grace_period = 0;
  Millis youth = 0;  ///< Youth and lateness are negated times, so that the young go first.
  int64_t lateness = 0;

  auto order() const { return std::tie(priority, accelerators, grace_period, pods, youth, lateness); }
};

/// What a job takes from its first pod, for want of a PodGroup that says it.
struct ImplicitGroupSpec {
  bool implicit = false;
  std::string queue_name;
  int32_t priority = 0;  ///< The highest among its pods.
  Millis created = 0;
  std::string owner_uid;  ///< Only of an owner that can size the gang.

  bool operator==(const ImplicitGroupSpec&) const = default;
};

/// Why a job stays in its queue, whatever its objects name. Later is firmer.
enum class QueueTie : uint8_t {
  None,
  Recorded,  ///< Its pods on nodes name it. That is their owner's word, until the queue is seen to take them.
  Charged,
};

/// Where a job stands in the SchedulingQueue, and what has been tried for it. A reload starts this afresh.
struct QueueingState {
  SortKeys keys;
  Millis keys_expire = 0;  ///< Unless it is 0, a plugin's key holds only until then.
  Queue* ready_in = nullptr;
  Queue* in_line = nullptr;
  /// The least limit and estimate among its pending pods when it was parked.
  RunTime shortest;
  bool to_review = false;
  bool displaced = false;            ///< Its reservation has once been taken back for another job.
  bool tried_on_idle_nodes = false;  ///< A change of its group or its pods resets this.
  uint8_t yields = 0;                ///< How often in a row its search for victims has been cut short.
  Millis throttled_until = 0;  ///< Its last turn cost much and failed, so the next must wait until then.

  // The members below are reset whenever the job wakes.
  Pod* last_refused = nullptr;  ///< This pod and those before it have been tried.
  bool spent = false;           ///< Nothing is left to try.
  bool cut_short = false;       ///< Its search for victims has yielded, and must be made again.
  WakeOn wake_on = WakeOn::OwnChange;
  bool alone = false;           ///< No other job can be expected to fail alike.
  bool may_move = false;        ///< Free room may serve it in any shape, since pods can be moved for it.
  bool kept_out = false;        ///< There was room for it, which is reserved, held or due for maintenance.
  Millis gap = 0;               ///< A job that ends within this time might not have been kept out.
  SharedPendingReason failure;  ///< Why it could not start, without its place in line.
};

/// What the engine has decided about a job, which no object records. A reload copies it whole, so it must
/// hold no pointer. JobLifecycle writes it, except for `held_whole`, which belongs to Holds, and the last
/// three, which the Reserver keeps.
struct DurableJobState {
  GroupPhase phase = GroupPhase::Pending;
  bool admitted = false;
  bool backing_off = false;  ///< Its admission expired, so the next comes only with a start.
  bool has_run = false;      ///< It has been whole and bound, and has had pods on nodes since.
  bool held_whole = false;   ///< Its held pods are the ones that it needs to start.
  int32_t whole_with = 0;    ///< So many pods had started when it was last seen whole.
  Resources approved;        ///< The most of `Job::unmet` that the limits have been seen to have room for.
  Resources denied;          ///< What `Job::unmet` was when the started job last found no room for more.
  Millis first_seen = 0;
  Millis preempts_again_at = 0;
  Millis may_restart_until = 0;  ///< It has lost pods by eviction, so its controller may restart the rest.
  std::optional<Millis> admission_ends;    ///< It is admitted and has not started, or is backing off.
  std::optional<Millis> reservation_ends;  ///< It has started, and reserves more than its pods hold.
  std::optional<Millis> rolls_back_at;     ///< Only some of the gang is bound.
  Millis plans_at = 0;                     ///< No start is planned for it before then.
  Millis rejoins_line_at = 0;              ///< No start could be planned, so others go first until then.
  std::vector<std::string> borrowers;  ///< The pods with these UIDs, in order, run in room that it reserved.
};

/// A subgroup as a plugin names it.
struct SubgroupSpec {
  std::string_view name;
  uint32_t policy = 0;
  int32_t minimum = 1;
};

struct Namespace {
  size_t job_count = 0;
  bool awaited = false;  ///< A job waits for its object, which may name a queue.
  Tally reserved;
};

struct Job : DurableJobState {
  Job(std::string job_key, uint64_t job_id) : key(std::move(job_key)), id(job_id) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  static std::string key_of(GroupApi api, std::string_view namespace_name, std::string_view name) {
    return concat(group_kind(api).key_prefix, namespace_name, "/", name);
  }

  std::string full_name() const { return concat(namespace_name, "/", name); }
  bool has_group_status() const { return group && group_kind(group->api).has_status; }
  /// As users know it: by its PodGroup, or else by a pod.
  std::string display_name() const;
  int32_t count(PodState state) const { return counts[static_cast<size_t>(state)]; }

  /// The pods that have room, or will, and are not leaving.
  int32_t placed() const { return count(PodState::Held) + count(PodState::Binding) + count(PodState::Bound); }

  /// The index of a role, which is added if it is new.
  uint32_t role_index(std::string_view role);
  /// Once most roles have neither a pod nor a minimum, forgets those and numbers the others again.
  void drop_unused_roles();

  void add(Pod& pod);
  void remove(Pod& pod);

  /// Files a pod under a subgroup, or none. Only the Ledger does so for one that is in the ledger.
  void set_subgroup(Pod& pod, const std::optional<SubgroupSpec>& spec);
  void set_confines(Pod& pod, bool confines);
  bool confined() const { return confining_pods > 0; }

  /// How many more pods a subgroup needs to start.
  int32_t lack_of(uint32_t subgroup) const {
    return subgroup == no_subgroup ? 0
                                   : std::max(subgroups[subgroup].minimum - subgroups[subgroup].started, 0);
  }

  void publish();

  scoria_job view{};
  const std::string key;
  const uint64_t id;  ///< Ids rise in the order of arrival.
  std::string namespace_name;
  std::string name;
  Namespace* space = nullptr;
  std::unique_ptr<GroupObject> group;
  ImplicitGroupSpec implicit_spec;

  // These members come from the group, or else from `implicit_spec`.
  Queue* queue = nullptr;
  QueueTie tie = QueueTie::None;
  bool barred = false;  ///< Its queue does not take jobs of its namespace, so it adds no demand there.
  int32_t priority = 0;
  bool may_preempt = true;           ///< The PodGroup's class decides this. Pods have their own say.
  bool declares_minimum = false;     ///< Its author has said that pods beyond `min_member` are optional.
  bool eviction_unfinished = false;  ///< An earlier leader has marked some of its pods as victims.
  int32_t min_member = 1;
  Millis created = 0;

  std::vector<Pod*> pods;
  std::vector<const scoria_pod*> pod_views;
  std::set<Pod*, PlacedFirst> pending;  ///< The sets of pods ignore tentative changes.
  std::set<Pod*, PlacedFirst> held;
  std::set<Pod*, EvictedFirst> bound;
  std::optional<VictimRank> victim_rank;

  std::vector<scoria_role> roles;
  std::map<std::string, uint32_t, std::less<>> role_indexes;
  struct SubgroupSlot {
    std::unique_ptr<std::string> name;
    int32_t members = 0;  ///< With none, the slot may go to another subgroup.
  };
  std::vector<scoria_subgroup> subgroups;
  std::vector<SubgroupSlot> subgroup_slots;
  int32_t confining_pods = 0;
  int32_t unevictable_pods = 0;
  std::array<int32_t, static_cast<size_t>(PodState::Failed) + 1> counts{};
  int32_t running = 0;
  int32_t at_queue_gate = 0;

  Tally allocated;
  Tally wanted;        ///< The job's pending pods ask for this.
  Tally excused;       ///< Finished, gated and tentatively removed pods, for which nothing is reserved.
  Resources unmet;     ///< This is minResources less the allocated and the excused.
  Resources reserved;  ///< What is both unmet and approved while it is admitted, and otherwise nothing.
  Resources foreseen;  ///< The part of `unmet` that no pending pod asks for yet.

  SharedPendingReason pending_reason;  ///< Why it cannot start. Null once it is whole.
  QueueingState queueing;
  std::unique_ptr<Reservation> reservation;
  bool status_changes = false;
};

/// The order in which a queue's jobs are tried.
struct TriedFirst {
  bool operator()(const Job* a, const Job* b) const {
    return std::tie(a->queueing.keys, a->created, a->id) < std::tie(b->queueing.keys, b->created, b->id);
  }
};

struct ByArrival {
  bool operator()(const Pod* a, const Pod* b) const { return a->arrival < b->arrival; }
  bool operator()(const Job* a, const Job* b) const { return a->id < b->id; }
};

struct CheapestVictimFirst {
  bool operator()(const Job* a, const Job* b) const {
    return a->victim_rank->order() < b->victim_rank->order();
  }
};

}  // namespace scoria::host
