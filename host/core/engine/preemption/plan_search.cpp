#include "core/engine/preemption/plan_search.hpp"

#include "core/engine/gang/gang_placer.hpp"
#include "core/engine/preemption/victim_pool.hpp"

namespace scoria::host {
namespace {

/// Placing more pods than this one by one is as good as it gets, unless some victim spans several nodes.
constexpr int32_t large_gang = 8;
/// Where no plan was found, sets of victims are tried only if no more nodes than this could be of use.
constexpr size_t few_nodes = 32;
/// The part of the budget that goes to a pool which is only a sample of the cluster.
constexpr int64_t sample_divisor = 16;
/// A trial placement costs as much as this many steps, and as many again for every four pods.
constexpr int64_t steps_per_trial = 16;

/// Whether some pod asks for more on the node than it has, or of a card.
bool overfills(const ResourceTable& resources, const Pod& pod) {
  const Node& node = *pod.allocation.node;
  const auto short_of = [&](Amount wanted) {
    return !resources.may_be_unlisted(wanted.resource) &&
           node.used[wanted.resource] > node.object.allocatable[wanted.resource];
  };
  const auto overfull = [&](const CardHold& hold) {
    const scoria_card& card = node.inventory(hold.chip)->cards()[hold.card];
    return hold.tenant.memory > 0 && card.used_memory > card.memory && hold.tenant.memory == card.memory;
  };
  return std::any_of(pod.request().begin(), pod.request().end(), short_of) ||
         std::ranges::any_of(pod.allocation.cards, overfull);
}

}  // namespace

PlanSearch::PlanSearch(const Framework& framework, const Job& job, const EvictionRights& rights,
                       SearchBudget& budget)
    : PlacementRun(framework, transaction_),
      job_(job),
      budget_(budget),
      without_leaving_(framework.context.ledger),
      transaction_(framework.context.ledger),
      victims_(framework.context, job, rights, transaction_),
      search_(framework, victims_, budget) {
  may_evict = true;
}

std::optional<PreemptionPlan> PlanSearch::find(const PodSet& pod_set, int64_t most_accelerators) {
  const Cluster& cluster = framework_.context.cluster;
  pods_ = pod_set.pods;
  victims_.most_accelerators = most_accelerators;
  victims_.claim =
      pod_set.least_sum([this](Pod& pod) -> Amounts { return framework_.shapes.of(pod)->likely_charge; });
  victims_.proportionate_accelerators =
      (cluster.resources.accelerators_in(victims_.claim) * proportionate_factor).units();
  // Other pods meet the pods that are leaving only on the nodes that they try.
  const bool has_inter_pod_rules = job_.confined() || std::ranges::any_of(pod_set.pods, [](const Pod* pod) {
                                     return pod->shape->is_volatile || !pod->may_preempt;
                                   });
  if (has_inter_pod_rules) victims_.await_all_leaving_pods();

  const Transaction::Mark start = mark();
  std::optional<PreemptionPlan> best = fill(*this, pod_set).ok() ? finish() : std::nullopt;
  const bool one_node_decides = pod_set.pods.size() == 1 && victims_.limits_met == 0 &&
                                cluster.nodes.present_count() > VictimPool::small_cluster;
  if (!victims_.rights().evicts() || one_node_decides || budget_.ended() || (best && best->harm == Harm()))
    return best;
  undo_to(start);
  refine(pod_set, best);
  return best;
}

FillStatus PlanSearch::place(Pod& pod) {
  const PlacementStatus status = framework_.placer.place(pod, transaction_);
  if (!status.ok() && !make_room(pod, status.cause)) {
    // Nobody reads why a plan failed: the job keeps the reason why it found no free room.
    static const SharedPendingReason unread = make_pending_reason(PendingCause::Nodes, "");
    return FillStatus(unread);
  }
  nominees_.push_back(&pod);
  depends_on_order_ = true;
  // It may be the peer that such a pod lacked.
  std::erase_if(hopeless_, [](const Shape* shape) { return shape->is_volatile; });
  return {};
}

bool PlanSearch::make_room(Pod& pod, PlacementStatus::Cause cause) {
  const bool may_take = may_evict && (pod.may_preempt || !victims_.rights().evicts());
  if (!may_take || cause == PlacementStatus::Hopeless || budget_.ended()) return false;
  const Domain* domain = framework_.placer.domain();
  if (domain != nullptr && domain->nodes.empty()) return false;
  if (domain != nullptr ? domain->nodes != domain_ : !domain_.empty()) {
    hopeless_.clear();
    domain_ = domain != nullptr ? domain->nodes : std::vector<NodeIndex>();
  }
  if (std::ranges::count(hopeless_, pod.shape->signature, &Shape::signature) > 0) return false;
  if (search_.place(pod, cause)) return true;
  hopeless_.push_back(pod.shape.get());
  return false;
}

void PlanSearch::undo_to(Transaction::Mark mark) {
  if (mark == transaction_.mark()) return;
  victims_.undo_to(mark);
  while (!nominees_.empty() && nominees_.back()->state() == PodState::Pending) nominees_.pop_back();
  hopeless_.clear();
  search_.forget_failures();
}

/// Counts each node's cheapest victims for one pod, and a gang that spans several nodes only once.
std::vector<std::optional<Harm>> PlanSearch::estimate(const PodSet& pod_set,
                                                      std::span<const Domain> domains) {
  if (!may_evict) return PlacementRun::estimate(pod_set, domains);
  const Footprint footprint(framework_.context.cluster, framework_.shapes, pod_set);
  const std::shared_ptr<RoomIndex> possible = framework_.indexes.room(footprint, victims_.rights());
  const std::shared_ptr<RoomIndex> idle = framework_.indexes.room(footprint);
  const std::shared_ptr<HarmIndex> index =
      footprint.shapes().empty() ? nullptr
                                 : framework_.indexes.harm(footprint.shapes().front(), victims_.rights(),
                                                           victims_.most_accelerators);
  std::vector<std::optional<Harm>> estimates;
  for (const Domain& domain : domains) {
    std::optional<Harm>& harm = estimates.emplace_back();
    if (possible->copies_in(domain.nodes) < footprint.count()) continue;
    harm.emplace();
    int64_t missing = footprint.count() - idle->copies_in(domain.nodes);
    if (!index || missing <= 0) continue;
    std::set<uint64_t> gangs;
    const std::vector<HarmIndex::Entry> entries = index->entries_in(domain.nodes);
    for (size_t i = 0; missing > 0 && !entries.empty(); ++i, --missing) {
      const HarmIndex::Entry& entry = entries[i % entries.size()];
      if (entry.gang == 0 || gangs.insert(entry.gang).second) harm->add(entry.harm);
    }
  }
  return estimates;
}

std::optional<PreemptionPlan> PlanSearch::finish() {
  // The search for a lone pod has shown that its one victim is needed, and may go.
  const auto harms = [](const Victim& victim) { return victim.harm != Harm(); };
  const auto victims = std::ranges::count_if(victims_.victims(), harms);
  if (victims > (nominees_.size() == 1 && may_evict ? 1 : 0)) {
    spare_victims();
    if (!victims_.justify(framework_, 0, nominees_).ok()) return std::nullopt;
  }
  PreemptionPlan plan{.harm = victims_.harm_since(0), .within_share = victims_.rights().within_share};
  for (const Victim& victim : victims_.victims()) {
    for (Transaction::Mark entry = victim.first; entry < victim.last && !victim.spared; ++entry)
      plan.removals.push_back({transaction_.log()[entry].pod, victim.policy});
  }
  for (Pod* pod : nominees_) plan.nominees.emplace_back(pod, pod->allocation);
  return plan;
}

/// Victims were taken pod by pod and limit by limit, so later ones may have made earlier ones needless.
void PlanSearch::spare_victims() {
  std::vector<Victim*> victims;
  for (Victim& victim : victims_.victims()) {
    if (victim.harm != Harm()) victims.push_back(&victim);
  }
  // A gang's surplus pods can stay only if the rest of it does, so that is tried first.
  std::ranges::stable_sort(victims, std::greater(), [](const Victim* victim) {
    return std::pair(victim->whole_gang && victim->pod->job->pods.size() > 1, victim->harm);
  });
  std::unordered_set<const Job*> broken;
  std::unordered_set<const Node*> immovable;
  const std::shared_ptr<RoomIndex> idle = framework_.indexes.room(
      Footprint(framework_.context.cluster, framework_.shapes, {job_, {pods_.begin(), pods_.end()}}));
  for (Victim* victim : victims) {
    if (broken.contains(victim->pod->job)) continue;
    const Transaction::Mark before = mark();
    victim->spared = spare(*victim, *idle, immovable);
    // A victim may be needed to bring the claimant's queue within its share.
    const bool earns_right = victim->harm.highest.tier == VictimClass::OwnQueue &&
                             victims_.rights().reclaims &&
                             (!victims_.rights().within_share || victims_.was_overruled());
    if (victim->spared && earns_right && !victims_.justify(framework_, 0, nominees_).ok()) {
      victim->spared = false;
      transaction_.undo_to(before);
    }
    if (!victim->spared && victim->whole_gang) broken.insert(victim->pod->job);
  }
}

/// The nominees that the victim would crowd out may move to other room. `immovable` remembers where none
/// could.
bool PlanSearch::spare(const Victim& victim, RoomIndex& idle, std::unordered_set<const Node*>& immovable) {
  const Transaction::Mark start = mark();
  const auto is_nominee = [this](const Pod* pod) {
    return pod->job == &job_ && pod->indexed_as == PodState::Pending;
  };
  std::unordered_set<const Node*> nodes;
  for (Transaction::Mark entry = victim.first; entry < victim.last; ++entry) {
    nodes.insert(transaction_.log()[entry].before.node);
    transaction_.put_back(entry);
  }
  std::unordered_set<const Node*> crowded;
  for (const Node* node : nodes) {
    const auto pushed_out = [&](const Pod* pod) {
      return is_nominee(pod) && overfills(framework_.context.cluster.resources, *pod);
    };
    if (std::ranges::any_of(node->pods, pushed_out)) crowded.insert(node);
  }
  const bool worth_trying =
      crowded.empty() ||
      (!budget_.running_low() && idle.holds(1) &&
       std::ranges::none_of(crowded, [&](const Node* node) { return immovable.contains(node); }));
  if (worth_trying) {
    // One of each charge is placed again for the limits, and all are if a rule looks beyond one node.
    std::vector<Pod*> affected;
    std::vector<const Resources*> charges;
    for (Pod* pod : nominees_) {
      const Resources& charge = pod->allocation.charge;
      const bool new_charge =
          std::ranges::none_of(charges, [&](const Resources* seen) { return *seen == charge; });
      if (new_charge) charges.push_back(&charge);
      if (new_charge || pod->shape->is_volatile || nodes.contains(pod->allocation.node))
        affected.push_back(pod);
    }
    if (!crowded.empty()) budget_.spend(std::ssize(affected));
    if (place_again(affected, nodes)) return true;
    if (crowded.size() == 1 && nominees_.size() > large_gang) immovable.insert(*crowded.begin());
  }
  transaction_.undo_to(start);
  return false;
}

bool PlanSearch::place_again(std::span<Pod* const> pods, const std::unordered_set<const Node*>& crowded) {
  const Transaction::Mark start = mark();
  for (Pod* pod : pods) transaction_.unplace(*pod);
  std::vector<Pod*> moving;
  for (size_t i = 0; i < pods.size(); ++i) {
    const Allocation planned = transaction_.log()[start + i].before;
    const PlacementStatus status =
        framework_.placer.place_on(*pods[i], *planned.node, transaction_, &planned);
    if (status.ok()) continue;
    if (status.cause != PlacementStatus::Nodes || !crowded.contains(planned.node)) return false;
    moving.push_back(pods[i]);
  }
  return std::ranges::all_of(moving,
                             [this](Pod* pod) { return framework_.placer.place(*pod, transaction_).ok(); });
}

/// One larger victim may do for several small ones, and a set of victims where no one pod's choice did.
void PlanSearch::refine(const PodSet& pod_set, std::optional<PreemptionPlan>& best) {
  const EngineContext& context = framework_.context;
  if (!best) {
    const Footprint footprint(context.cluster, framework_.shapes, pod_set);
    const std::shared_ptr<RoomIndex> possible = framework_.indexes.room(footprint, victims_.rights());
    if (possible->copies() < footprint.count() || possible->nodes_with_room() > few_nodes) return;
  }
  const std::optional<PreemptionPlan> greedy = best;
  VictimPool pool(framework_, victims_, pod_set, greedy ? &*greedy : nullptr, domain_);
  CoverSearch cover_search;
  CoverSearch::Goal goal = pool.fill(cover_search, budget_);
  if (!pool.complete() && goal.copies > large_gang && !cover_search.has_unit_in_several_rooms()) return;
  may_evict = false;
  const bool depended = depends_on_order_;
  if (best || fits_without(pod_set, pool.units())) {
    const int64_t budget = context.settings.eviction_budget / (pool.complete() ? 1 : sample_divisor);
    goal.steps = std::min(budget + 2 * std::ssize(pool.units()), budget_.left());
    goal.most_accelerators = victims_.most_accelerators;
    if (best) goal.below = best->harm.without_tie_breaks();
    const int64_t left = cover_search.run(goal, [&](std::span<const VictimUnit> units, const Harm& /*harm*/) {
      return judge(pod_set, units, best);
    });
    budget_.spend(goal.steps - left);
    depends_on_order_ = depended && (left < 0 || !pool.complete() || !goal.tries_all);
  }
}

/// Whether the pods would fit if all these units left, whatever the rights to them together.
bool PlanSearch::fits_without(const PodSet& pod_set, std::span<const VictimUnit> units) {
  const Transaction::Mark start = mark();
  for (const VictimUnit& unit : units) {
    for (Pod* pod : unit.pod->job != nullptr ? unit.pod->job->pods : std::vector{unit.pod}) {
      if (unit.includes(*pod) && takes_room(pod->state())) transaction_.remove_tentatively(*pod);
    }
  }
  const bool fits = !units.empty() && fill(*this, pod_set).ok();
  undo_to(start);
  return fits;
}

CoverSearch::Verdict PlanSearch::judge(const PodSet& pod_set, std::span<const VictimUnit> units,
                                       std::optional<PreemptionPlan>& best) {
  const Transaction::Mark start = mark();
  CoverSearch::Verdict verdict;
  const auto take = [this](const VictimUnit& unit) { return victims_.take(unit) == Permission::Yes; };
  const bool taken = std::ranges::all_of(units, take);
  const auto pods = static_cast<int64_t>(mark() - start + pod_set.pods.size());
  verdict.steps = budget_.spend(0) ? steps_per_trial * (4 + pods) / 4 : budget_.left() + steps_per_trial;
  if (taken) {
    std::optional<PreemptionPlan> plan = fill(*this, pod_set).ok() ? finish() : std::nullopt;
    verdict.worth_adding_to = !plan;
    if (plan && (!best || plan->harm < best->harm)) {
      best = std::move(plan);
      verdict.below = best->harm.without_tie_breaks();
    }
  }
  undo_to(start);
  return verdict;
}

}  // namespace scoria::host
