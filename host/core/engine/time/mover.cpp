#include "core/engine/time/mover.hpp"

#include "core/engine/gang/footprint.hpp"
#include "core/engine/gang/gang_placer.hpp"
#include "core/engine/preemption/eviction_check.hpp"
#include "core/engine/time/openings.hpp"

namespace scoria::host {
namespace {

constexpr size_t most_moved_pods = 16;
constexpr Millis worth_a_move = 120'000;
constexpr Millis worth_a_restart = 660'000;
/// So many nodes are tried for one pod, of those that lack the least.
constexpr size_t most_cleared_nodes = 16;

/// Moves free nothing, so the cluster must have enough in all.
bool has_enough_in_all(const Cluster& cluster, Amounts claim) {
  return std::all_of(claim.begin(), claim.end(), [&](Amount wanted) {
    return cluster.resources.role(wanted.resource) == ResourceRole::OnCard ||
           cluster.total[wanted.resource] - cluster.queues.root().allocated[wanted.resource] >=
               wanted.quantity;
  });
}

class MoveSearch final : public PlacementRun {
 public:
  MoveSearch(const Framework& framework, const Job& job, Transaction& transaction)
      : PlacementRun(framework, transaction), job_(job), transaction_(transaction) {
    may_evict = true;
  }

  FillStatus place(Pod& pod) override {
    const PlacementStatus status = framework_.placer.place(pod, transaction_);
    const auto clears = [&](Node* node) { return clear(*node, pod); };
    if (status.ok() ||
        (may_evict && status.cause == PlacementStatus::Nodes && std::ranges::any_of(nodes_for(pod), clears)))
      return {};
    static const SharedPendingReason unread = make_pending_reason(PendingCause::Nodes, "");
    return FillStatus(unread);
  }

  Harm harm_since(Transaction::Mark mark) const override {
    Harm harm;
    for (const Pod* pod : moved_since(mark)) harm.add(Harm::of(*pod, context_.cluster.resources));
    return harm;
  }

  std::vector<Pod*> moved_since(Transaction::Mark mark) const {
    std::vector<Pod*> pods;
    for (const Transaction::Entry& entry : std::span(transaction_.log()).subspan(mark)) {
      if (entry.before.state == PodState::Bound && entry.pod->state() != PodState::Bound &&
          std::ranges::count(pods, entry.pod) == 0)
        pods.push_back(entry.pod);
    }
    return pods;
  }

 private:
  /// Pods are compared by accelerators, or without any by cpu.
  std::pair<Quantity, Quantity> size_of(Amounts charge) const {
    const Quantity accelerators = context_.cluster.resources.accelerators_in(charge);
    return {accelerators, accelerators.positive() ? Quantity() : charge[SCORIA_CPU]};
  }

  /// Such a pod is waited for, since its restart would take about as long as it has left.
  bool ends_soon(const Pod& pod) const {
    const std::optional<PodEnd> end = pod.state() == PodState::Bound ? end_of(context_, pod) : std::nullopt;
    return end && end->time <= context_.now() + worth_a_restart;
  }

  /// Only a smaller pod moves, so no two pods can move each other in turn.
  bool may_move(const Pod& pod, const Pod& claimant) const {
    return pod.movable && pod.indexed_as == PodState::Bound && pod.job != &job_ && pod.job->queue->in_tree &&
           pod.job->queue->problem.empty() && pod.job->queue->children.empty() && !ends_soon(pod) &&
           size_of(pod.allocation.charge) < size_of(claimant.shape->likely_charge) &&
           can_go_alone(context_, pod);
  }

  /// Returns the nodes whose sums would hold the pod without their movable pods, those that lack least first.
  std::vector<Node*> nodes_for(const Pod& pod) const {
    const Footprint footprint(context_.cluster, pod.shape);
    const Domain* domain = framework_.placer.domain();
    std::vector<std::pair<double, NodeIndex>> by_lack;
    for (const auto& [index, count] : context_.movable.by_node()) {
      const Node* node = context_.cluster.nodes.at(index);
      if (node == nullptr || (domain != nullptr && !std::ranges::binary_search(domain->nodes, index)))
        continue;
      const Room room = footprint.room_on(*node);
      double lack = 0;
      for (size_t i = 0; i < room.need.size(); ++i)
        lack = std::max(lack, Quantity(room.need[i] - room.free[i]).fraction_of(Quantity(room.need[i])));
      by_lack.emplace_back(lack, index);
    }
    std::ranges::sort(by_lack);
    std::vector<Node*> nodes;
    for (auto each = by_lack.begin(); each != by_lack.end() && nodes.size() < most_cleared_nodes; ++each) {
      Node& node = *context_.cluster.nodes.at(each->second);
      Room room = footprint.room_on(node);
      for (const Pod* other : node.pods) {
        if (may_move(*other, pod)) footprint.add_freed(*other, room.free);
      }
      if (room.copies() > 0 &&
          framework_.evaluator.eviction_helps(framework_.evaluator.local_verdict(*pod.shape, node.index)))
        nodes.push_back(&node);
    }
    return nodes;
  }

  bool guards_permit(Pod& pod) const {
    Pod* const only = &pod;
    // A pod that the plan has moved here already is only given another destination.
    return pod.state() != PodState::Bound || ask_guards(context_, job_, {&only, 1}, pod.job->placed() == 1,
                                                        EvictionKind::Move) == Permission::Yes;
  }

  /// Returns the pods that must leave the node for this one, the largest first. The large ones stay if they
  /// can.
  std::optional<std::vector<Pod*>> pods_in_the_way(const Node& node, const Pod& pod) const {
    std::vector<Pod*> pods;
    std::ranges::copy_if(node.pods, std::back_inserter(pods),
                         [&](Pod* other) { return may_move(*other, pod) && guards_permit(*other); });
    std::ranges::sort(pods, std::greater(), [this](const Pod* each) {
      return std::pair(size_of(each->allocation.charge), -static_cast<int64_t>(each->arrival));
    });
    Transaction trial(context_.ledger);
    for (Pod* other : pods) trial.remove_tentatively(*other);
    const auto fits = [&] { return framework_.evaluator.verdict(*pod.shape, node.index) == 0; };
    if (!fits()) return std::nullopt;
    std::vector<Pod*> needed;
    for (Transaction::Mark entry = 0; entry < pods.size(); ++entry) {
      const Transaction::Mark without = trial.mark();
      trial.put_back(entry);
      if (fits()) continue;
      trial.undo_to(without);
      needed.push_back(pods[entry]);
    }
    return needed;
  }

  bool clear(Node& node, Pod& pod) {
    const std::optional<std::vector<Pod*>> pods = pods_in_the_way(node, pod);
    if (!pods || pods->empty()) return false;
    const Transaction::Mark start = mark();
    const auto leaves = [this](Pod* other) {
      if (!can_go_alone(context_, *other) || !guards_permit(*other)) return false;
      transaction_.remove_tentatively(*other);
      return true;
    };
    const auto has_place = [this](Pod* other) {
      const Placer::Scope anywhere(framework_.placer);
      transaction_.unplace(*other);
      const bool placed = framework_.placer.place(*other, transaction_).ok();
      other->shape.reset();
      return placed;
    };
    if (std::ranges::all_of(*pods, leaves) && moved_since(0).size() <= most_moved_pods &&
        framework_.placer.place_on(pod, node, transaction_).ok() && std::ranges::all_of(*pods, has_place))
      return true;
    undo_to(start);
    return false;
  }

  EngineContext& context_ = framework_.context;
  const Job& job_;
  Transaction& transaction_;
};

Pod* pod_for(const Job& job, const KeptRoom& room, Shapes& shapes) {
  const auto pod = std::ranges::find_if(job.pending, [&](Pod* each) {
    if (each->state() != PodState::Pending) return false;
    if (room.purpose == KeptRoom::Claimant) return each->object.meta.uid == room.pod_uid;
    // A supplier adds to the request on the node.
    const Resources& request = shapes.of(*each)->request;
    return each->shape->supplied || request == room.request;
  });
  return pod != job.pending.end() ? *pod : nullptr;
}

}  // namespace

bool may_move_for(const EngineContext& context, const Job& job) {
  if (!context.movable.ever_any() || !context.settings.actions.evicts() || !job.may_preempt) return false;
  // Optional pods disturb nobody.
  if (context.gangs.whole(job)) return !job.declares_minimum;
  // A start that is about to come anyway is worth no pod's restart.
  if (job.reservation && job.reservation->promised &&
      job.reservation->wait.until <= context.now() + worth_a_move)
    return false;
  return job.rejoins_line_at <= context.now() && Timetable::is_first(job);
}

bool move_for(const Framework& framework, const PodSet& pod_set, Decision& decision) {
  EngineContext& context = framework.context;
  const Job& job = pod_set.job;
  const Resources claim =
      pod_set.least_sum([&](Pod& pod) -> Amounts { return framework.shapes.of(pod)->least_charge; });
  if (job.preempts_again_at > context.now() || !has_enough_in_all(context.cluster, claim) ||
      !std::ranges::all_of(pod_set.pods, &Pod::may_preempt))
    return false;
  Transaction transaction(context.ledger);
  MoveSearch search(framework, job, transaction);
  if (!fill(search, pod_set).ok()) return false;
  const std::vector<Pod*> moved = search.moved_since(0);
  if (moved.empty()) return false;

  const Pod& slowest = *std::ranges::max(moved, {}, [](const Pod* pod) { return pod->object.grace_period; });
  const Millis free_at = context.now() + context.settings.grace_for_victim(slowest.object.grace_period);
  if (job.reservation && job.reservation->promised && job.reservation->wait.until < free_at) return false;
  const Millis until = free_at + std::max<Millis>(context.settings.hold_timeout, 1);
  const std::string claimant =
      job.group ? job.display_name() : concat("pod ", pod_set.pods.front()->full_name());
  std::unordered_map<const Pod*, std::string> destinations;
  Timetable& timetable = context.timetable;
  for (const Pod* pod : pod_set.pods) {
    if (pod->state() == PodState::Binding)
      timetable.keep(job.key, timetable.room_of(*pod, pod->allocation, KeptRoom::Claimant, until));
  }
  for (const Pod* pod : moved) {
    KeptRoom room = timetable.room_of(*pod, pod->allocation, KeptRoom::MovedPod, until);
    room.moved_for = claimant;
    destinations.emplace(pod, room.node);
    timetable.keep(pod->job->key, std::move(room));
  }
  transaction.undo_to(0);
  for (Pod* pod : moved) EngineContext::evict(*pod, transaction);
  framework.committer.commit(transaction, decision, [&](const Pod& pod) {
    return std::pair(EvictionKind::Move,
                     concat(claimant, ": room is held for its replacement on node ", destinations.at(&pod)));
  });
  decision.saves_state = true;
  return true;
}

void place_in_kept_room(const Framework& framework, const Job& job, Transaction& transaction) {
  for (const KeptRoom& room : framework.context.timetable.kept_for(job)) {
    Node* node = framework.context.cluster.nodes.find(room.node);
    Pod* pod = node != nullptr && node->present ? pod_for(job, room, framework.shapes) : nullptr;
    const Allocation planned{.cards = room.cards};
    if (pod != nullptr) framework.placer.place_on(*pod, *node, transaction, &planned);
  }
}

}  // namespace scoria::host
