// What the engine asks of plugins. The loader implements these over the C ABI, whose headers have the rules.
//
// The engine can trust what comes back. A fault or a malformed answer (an unknown status or reason code, a
// score, card or container out of range, a negative amount) arrives as Status::Fault, with the outputs reset.
#pragma once

#include <functional>
#include <set>

#include "base/status.hpp"
#include "core/model/cluster.hpp"
#include "core/model/decision.hpp"
#include "scoria/abi.h"

namespace scoria::host {

class Hook {
 public:
  Hook() = default;
  Hook(const Hook&) = delete;
  Hook& operator=(const Hook&) = delete;
  virtual ~Hook() = default;

  /// The plugin's name in the configuration.
  virtual const std::string& name() const = 0;
};

struct Preparation {
  Status status;
  PluginData data;  ///< May point to nothing even with Yes.
  bool is_volatile = false;
};

class ShapedHook : public Hook {
 public:
  /// Appends to the signature.
  virtual Status sign(const Pod& pod, std::string& signature) = 0;
  virtual Preparation prepare(const Pod& pod) = 0;
  /// Multiplies its scores.
  virtual int64_t weight() const = 0;
};

class PredicateHook : public ShapedHook {
 public:
  /// The caller zeroes the outputs, here and in score() and fit().
  virtual Status filter(const void* prepared, std::span<const NodeIndex> nodes,
                        std::span<Reason> reasons) = 0;
};

class ScoreHook : public ShapedHook {
 public:
  virtual Status score(const void* prepared, std::span<const NodeIndex> nodes, std::span<int32_t> scores) = 0;
  /// Whether it has rank().
  virtual bool ranks() const = 0;
  virtual Status rank(const void* prepared, std::span<const scoria_offer> offers,
                      std::span<int32_t> scores) = 0;
};

/// The least that a shape is charged for one chip. See scoria_least_charge_args.
struct Ask {
  bool whole_cards = false;
  Quantity memory;
  int64_t memory_percent = 0;
  Quantity cores;
  bool has_policy = false;
  bool ignores_ids = false;
};

using Proposal = std::vector<scoria_grant>;

/// One change to a pod that is being created. See scoria_mutate_args.
struct PodEdit {
  enum Kind : uint8_t { Amount, Env, RuntimeClass, Annotation };
  Kind kind;
  uint32_t container = 0;
  std::string name;
  std::string value;
};

/// One chip model of a device backend.
class ChipHook : public ShapedHook {
 public:
  /// A refusal or a fault becomes the result's problem.
  virtual Discovery discover(const Node& node) = 0;
  virtual Status ask(const void* prepared, Ask& ask) = 0;
  virtual Status fit(const void* prepared, std::span<const scoria_inventory* const> inventories,
                     std::span<Reason> reasons, std::span<int32_t> scores, bool ranked = false) = 0;
  /// Replaces `proposals` with at most `limit`.
  virtual Status propose(const Pod& pod, const void* prepared, const Inventory& inventory, uint32_t limit,
                         std::vector<Proposal>& proposals) = 0;
  /// Proposes cards for a shape with so many containers. See scoria_propose_args.for_ranking.
  virtual Status propose_for_ranking(size_t containers, const void* prepared, const Inventory& inventory,
                                     uint32_t limit, std::vector<Proposal>& proposals) = 0;
  /// Adds to the bind's annotations and labels, replacing equal keys, and may set its needs_quiet_node.
  virtual Status encode(const Pod& pod, const void* prepared, const Inventory& inventory,
                        const Proposal& grants, Bind& bind) = 0;
  /// Reads pod.device_record. Amounts are as the record has them, so they can be negative or too large. A
  /// grant for a container that the pod lacks counts as its last container's.
  /// `skipped` is told how many entries name cards that the inventory lacks.
  virtual Status decode(const Pod& pod, const Inventory& inventory, Proposal& grants,
                        size_t* skipped = nullptr) = 0;
  /// Counts and logs a proposal that the engine has found wrong.
  virtual Status blame_proposal(std::string_view cause) = 0;
  /// Whether the device plugin is done with this bound pod. False after a fault.
  virtual bool handed_over(const Pod& pod) = 0;
  /// Replaces `edits` with what admission should change in this Pod object. No denies it.
  virtual Status mutate(Value /*pod*/, std::vector<PodEdit>& edits) {
    edits.clear();
    return {Status::Skip};
  }
};

/// Each gives nothing if the plugin has no such order, and 0 after a fault.
class OrderHook : public Hook {
 public:
  virtual std::optional<int64_t> queue_key(const Queue& queue) = 0;
  virtual std::optional<int64_t> job_key(const Job& job) = 0;
  virtual std::optional<int64_t> pod_key(const Pod& pod) = 0;
  virtual bool orders_queues_first() const = 0;
};

enum class Need : uint8_t {
  Surplus = SCORIA_NEED_SURPLUS,
  ForJob = SCORIA_NEED_FOR_JOB,
  ForRole = SCORIA_NEED_FOR_ROLE,
};

class GangHook : public Hook {
 public:
  virtual Status viable(const Job& job) = 0;
  /// A fault counts as false.
  virtual bool whole(const Job& job) = 0;
  /// ForRole after a fault.
  virtual Need need(const Pod& pod, bool started) = 0;
};

class SubgroupHook : public Hook {
 public:
  /// Sets `subgroup` only with Yes. Its name lasts until the next call into the plugin.
  virtual Status subgroup(const Pod& pod, std::optional<SubgroupSpec>& subgroup) = 0;
};

/// Nodes that pods are kept within. Wherever a pointer to one is null, it stands for the whole cluster.
struct Domain {
  std::vector<NodeIndex> nodes;  ///< The nodes are in ascending order, and all present.
  std::string name;
  int32_t tier = 0;
};

/// See scoria_domain_args, for both.
struct DomainQuery {
  const Job& job;
  uint32_t subgroup = no_subgroup;
  const Domain* within = nullptr;
  bool evicting = false;
  Resources least;
  Resources all;
};

struct DomainOffer {
  Status status;
  std::vector<Domain> domains;  ///< Each domain has a node.
  std::string limit;
  std::string remark;
};

class DomainHook : public Hook {
 public:
  virtual Status confines(const Pod& pod) = 0;
  virtual DomainOffer domains(const DomainQuery& query) = 0;
};

struct QuotaStatus : Status {
  const Queue* full_queue = nullptr;
  Resource short_of = 0;
  bool more_nodes_help = false;
  bool eviction_helps = true;
  bool by_shares = false;  ///< The objection rests on other queues' shares.
};

struct ClaimStatus : Status {
  const Queue* ancestor = nullptr;  ///< Its share covers the claim. Null stands for the job's own queue.
};

/// Each answers Skip if the plugin lacks the function.
class QuotaHook : public Hook {
 public:
  virtual QuotaStatus admit(const Job& job, Amounts amounts, bool wants_message) = 0;
  /// `placement` is null unless the node and the cards are chosen.
  virtual QuotaStatus charge(const Pod& pod, Amounts amounts, bool wants_message,
                             const Allocation* placement = nullptr) = 0;
};

class ShareHook : public Hook {
 public:
  /// Sets Queue::share, and returns the queues whose share changed. `changed` lists those whose demand has.
  virtual std::vector<Queue*> divide(bool only_demand_changed, std::span<Queue* const> changed) = 0;
  virtual ClaimStatus claim(const Job& job, Amounts amounts) = 0;
  /// A fault counts as false.
  virtual bool gives_back(const Job& job, Amounts amounts, const Job& claimant) = 0;
};

class VictimHook : public Hook {
 public:
  virtual Status permit(const Job& claimant, std::span<Pod* const> pods, bool whole_gang,
                        EvictionKind kind = EvictionKind::Preemption) = 0;
};

class MoveHook : public Hook {
 public:
  /// A fault counts as false.
  virtual bool movable(const Pod& pod) = 0;
};

/// See scoria_metric.
struct PluginMetric {
  std::string name;
  std::string help;
  bool is_counter = false;
  StringPairs labels;
  double value = 0;
};

/// Each does nothing if the plugin lacks the function.
class UpkeepHook : public Hook {
 public:
  virtual void fire_timer(Millis due) = 0;
  /// The plugin's id, under which its state is stored. It is empty if the plugin keeps none.
  virtual std::string state_name() const = 0;
  /// Returns valid JSON, or nothing after a fault.
  virtual std::optional<std::string> save() = 0;
  virtual Status restore(Value state, Millis saved) = 0;
  /// It gives nothing after a fault.
  virtual std::vector<PluginMetric> metrics() = 0;
};

class ObjectHook : public Hook {
 public:
  /// Skip for a kind that the plugin did not ask for.
  virtual Status observe(const ObservedObject& object) = 0;
  virtual void observe_access(const KindAccess& access) = 0;
};

enum class PlacementEvent : uint8_t {
  Placed = SCORIA_POD_PLACED,
  Unplaced = SCORIA_POD_UNPLACED,
  Evicted = SCORIA_POD_EVICTED,
};

class PlacementHook : public Hook {
 public:
  /// The node is pod.allocation.node.
  virtual void observe(PlacementEvent event, const Pod& pod, bool tentative) = 0;
};

class ArrivalHook : public Hook {
 public:
  /// Fills in one byte for each node index.
  using NodeFinder = std::function<void(std::span<uint8_t>)>;

  virtual void observe(const Pod& pod, uint64_t shape, std::span<const scoria_chip_ask> asks,
                       const NodeFinder& find_nodes) = 0;
};

class DepartureHook : public Hook {
 public:
  virtual void observe(const Pod& pod) = 0;
};

class SupplyHook : public Hook {
 public:
  /// A fault gives nothing, here and below.
  virtual Supply provide(const Node* node) = 0;
  virtual std::optional<Resources> consume(const Pod& pod, const Node* node) = 0;
};

/// See scoria_write.
struct ObjectWrite {
  enum Verb : uint8_t { Update, Create, Delete };

  ApiKind kind;
  std::string namespace_name;
  std::string name;
  std::string subresource;
  Document merge_patch;
  Verb verb = Update;
  std::string pod_uid;  ///< It is set if the object is the bind's own pod, which no plugin observes.
};

/// What a bind, or its undo, still needs from one plugin.
struct BindStep {
  Status status;
  std::vector<ObjectWrite> writes;
  std::string awaited;

  bool done() const { return status.ok() && writes.empty() && awaited.empty(); }
};

/// The engine calls begin(). Whoever carries out the Bind calls the rest, and always end().
class BindHook : public Hook {
 public:
  virtual Status begin(const Pod& pod) = 0;
  virtual BindStep advance(std::string_view uid) = 0;
  virtual BindStep undo(std::string_view uid) = 0;
  virtual void end(std::string_view uid) = 0;
};

/// The hooks of all loaded plugins, in configured order.
struct Hooks {
  std::vector<std::unique_ptr<PredicateHook>> predicates;
  std::vector<std::unique_ptr<ScoreHook>> scores;
  std::vector<std::unique_ptr<ChipHook>> chips;  ///< The order is that of Cluster::chips.
  std::vector<std::unique_ptr<OrderHook>> orders;
  std::vector<std::unique_ptr<GangHook>> gangs;
  std::unique_ptr<SubgroupHook> subgroups;  ///< The subgroup and domain hooks may be null.
  std::unique_ptr<DomainHook> domains;
  std::vector<std::unique_ptr<QuotaHook>> quotas;
  std::unique_ptr<ShareHook> shares;  ///< May be null.
  std::vector<std::unique_ptr<VictimHook>> victims;
  std::vector<std::unique_ptr<MoveHook>> movers;
  std::vector<std::unique_ptr<UpkeepHook>> upkeeps;
  std::vector<std::unique_ptr<ObjectHook>> objects;
  std::vector<std::unique_ptr<PlacementHook>> placements;
  std::vector<std::unique_ptr<ArrivalHook>> arrivals;
  std::vector<std::unique_ptr<DepartureHook>> departures;
  std::vector<std::unique_ptr<BindHook>> binds;
  std::vector<std::unique_ptr<SupplyHook>> suppliers;

  bool quota_wants_placement = false;
  std::vector<PolledUrl> sources;
  std::vector<ApiKind> kinds;           ///< A kind that plugins ask for is listed once for each selection.
  std::vector<std::string> implements;  ///< All their SCORIA_RULE_* and SCORIA_QUEUE_* names.

  // What plugins asked for through the host's services. The engine clears these.
  bool invalidate = false;
  bool answers_changed = false;                ///< A filter has new answers about some nodes.
  bool scores_changed = false;                 ///< A score has new answers about every node.
  std::set<std::string> invalidating_plugins;  ///< Their cards are to be discovered again on every node.
  std::set<std::string> stale_nodes;
  std::set<std::string> stale_supplies;  ///< These are the nodes' names. An empty one stands for all.
  std::set<std::string> pods_to_sign;    ///< These are the pods' UIDs.
  struct Retry {
    Millis time;
    std::string plugin;

    bool operator==(const Retry&) const = default;
  };
  std::vector<Retry> retries;
  uint64_t retries_asked = 0;   ///< It only ever rises, and counts repeats too.
  std::vector<Retry> expiries;  ///< Some answers hold only until these times.
  std::set<std::string>
      stale_orders;  ///< These queues' jobs need new keys. An empty name stands for the queues.
  std::map<std::string, Millis> timers;  ///< The key is the plugin's name.
  bool state_changed = false;
  std::vector<WarningEvent> events;
  struct ProposedEviction {
    std::string uid;
    std::string plugin;
    std::string reason;
  };
  std::vector<ProposedEviction> proposed_evictions;
};

}  // namespace scoria::host
