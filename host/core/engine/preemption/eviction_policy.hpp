// Which pods may make way for a job. Each right is one EvictionPolicy, and the search knows only this.
#pragma once

#include "core/engine/state/engine_context.hpp"
#include "core/engine/state/transaction.hpp"

namespace scoria::host {

class EvictionPolicy;
struct Framework;

/// Pods that a plan has taken together. They lie in its transaction's log, from `first` up to `last`.
struct Victim {
  const EvictionPolicy* policy;  ///< It is null for pods that are only waited for.
  Pod* pod;                      ///< Any one of them.
  Transaction::Mark first;
  Transaction::Mark last;
  Harm harm;
  bool whole_gang = false;
  bool spared = false;
};

/// A plan as it stands, with its victims removed and its nominees placed.
struct Proposed {
  const Job& claimant;
  Transaction& transaction;
  std::span<const Victim> victims;
  size_t first_new;  ///< The victims before this one have been justified.
  std::span<Pod* const> nominees;
  ResourceMask limits_met;  ///< A limit has refused the claimant these resources.
};

struct Ruling {
  bool ok() const { return objection.ok() && unjustified == nullptr; }

  const Pod* unjustified = nullptr;
  QuotaStatus objection;  ///< The claimant's queue would be above its share, which more victims may cure.
};

/// The queues of the tree whose pods may be of the tier Borrower.
struct Shortlist {
  /// With more pods than this, the nodes are not listed.
  static constexpr size_t most_pods = 128;

  void add(const Queue& queue);
  bool has_pod_on(const Node& node) const;

  std::vector<bool> queues;  ///< By queue index.
  bool covers_others;        ///< Pods of a later tier are covered too.
  size_t pods = 0;
  std::vector<NodeIndex> nodes;
};

enum class Permission : uint8_t { Yes, No, Later };

class EvictionPolicy {
 public:
  EvictionPolicy() = default;
  EvictionPolicy(const EvictionPolicy&) = delete;
  EvictionPolicy& operator=(const EvictionPolicy&) = delete;
  virtual ~EvictionPolicy() = default;

  /// With no kind, the job only counts on the pods to end some day, each on its own.
  virtual std::optional<EvictionKind> kind() const = 0;

  /// The class of a pod that may have to give up some of these resources. The answer is cached for the pod's
  /// node and shared among claimants, so it errs on the low side, and reads only what VictimLog follows.
  virtual std::optional<VictimClass> least_class(const Pod& pod, ResourceMask lacking) const = 0;
  /// Appends bytes that are equal for policies whose least_class() is.
  virtual void sign(std::string& key) const = 0;
  /// The same for this claimant, and exact.
  virtual std::optional<VictimClass> class_for(const Job& claimant, const Pod& pod,
                                               ResourceMask lacking) const = 0;
  /// No pod that it covers in this queue has a lower class. It gives none if it covers no pod there.
  virtual std::optional<VictimClass> least_class_in(const Job& claimant, const Queue& queue) const = 0;

  /// Where the shared answers promise far more than this claimant can have, names the queues to try first.
  virtual std::optional<Shortlist> shortlist(const Job& /*claimant*/) const { return std::nullopt; }

  /// It is asked before pods of one job are removed together.
  virtual Permission permits(const Job& /*claimant*/, std::span<Pod* const> /*pods*/) const {
    return Permission::Yes;
  }
  /// It is asked once the claimant is placed, when it is known what each victim is needed for.
  virtual Ruling justify(const Framework& /*framework*/, const Proposed& /*plan*/) const { return {}; }
  /// What follows the claimant's name in the eviction's reason.
  virtual std::string grounds(const Job& /*claimant*/, const Pod& /*victim*/) const { return {}; }
};

/// All the rights of one claimant. It names no job, so caches may keep it.
struct EvictionRights {
  struct Match {
    const EvictionPolicy* policy;
    VictimClass victim_class;
  };

  bool any() const { return !policies.empty(); }
  bool evicts() const { return any() && policies.front()->kind(); }
  /// Gives the first policy that covers the pod. Without a claimant, the answer is that of least_class().
  std::optional<Match> cover(const Job* claimant, const Pod& pod, ResourceMask lacking) const;

  /// Appends what cover() depends on without a claimant.
  void sign_policies(std::string& key) const;
  void sign_all(std::string& key) const;

  std::vector<std::shared_ptr<const EvictionPolicy>> policies;
  VictimClass highest;           ///< No pod of a higher class is covered.
  const Queue* queue = nullptr;  ///< It is set only if that has jobs of a priority below the next member.
  int32_t priority = 0;
  bool reclaims = false;      ///< It may reclaim, perhaps only after preempting.
  bool within_share = false;  ///< It may reclaim as things stand.
  bool only_surplus = false;  ///< Its pods are optional, and so break no gang.
};

/// Whether the pod's own mark, and its group's, let it be evicted.
inline bool is_preemptable(const Pod& pod) {
  return pod.job != nullptr && pod.object.preemptable && (!pod.job->group || pod.job->group->preemptable);
}

}  // namespace scoria::host
