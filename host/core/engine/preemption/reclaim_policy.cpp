#include "core/engine/preemption/reclaim_policy.hpp"

#include "core/engine/gang/placement_run.hpp"

namespace scoria::host {
namespace {

using Entries = std::span<const Transaction::Entry>;

/// A missing queue has no share, and a parent's share is its children's before it is its own pods'.
bool has_no_share_against(const Queue& queue, const Job& claimant) {
  return queue.missing() || (!queue.children.empty() && claimant.queue->within(queue));
}

bool is_within_full_share(EngineContext& context, const Queue& queue) {
  const ResourceTable& resources = context.cluster.resources;
  const Standing standing = context.lending.standing(queue);
  return standing.above == 0 &&
         (resources.mask_of(queue.allocated.sums()) & ~standing.named & ~resources.mask_of(SCORIA_PODS)) == 0;
}

VictimClass class_of(const Pod& pod, VictimClass::Tier tier) {
  const Job& job = *pod.job;
  return {tier, job.queue->object.priority, std::max(pod.priority, job.priority), job.priority};
}

Resources only(const ResourceTable& resources, Amounts amounts, ResourceMask mask) {
  Resources part;
  for (const auto [resource, quantity] : amounts) {
    if ((resources.mask_of(resource) & mask) != 0) part.set(resource, quantity);
  }
  return part;
}

Entries entries_of(const Victim& victim, const Transaction& transaction) {
  return Entries(transaction.log()).subspan(victim.first, victim.last - victim.first);
}

Resources charge_of(const Victim& victim, const Transaction& transaction) {
  Resources charge;
  for (const Transaction::Entry& entry : entries_of(victim, transaction)) charge.add(entry.before.charge);
  return charge;
}

bool shares_a_card(const Allocation& left, const Allocation& taken, ChipIndex chip) {
  const auto same_card = [&](const CardHold& a) {
    return a.chip == chip && std::ranges::any_of(taken.cards, [&](const CardHold& b) {
             return b.chip == chip && b.card == a.card;
           });
  };
  return std::ranges::count(left.closed_chips, chip) > 0 || std::ranges::any_of(left.cards, same_card);
}

ResourceMask chips_in_common(const Cluster& cluster, const Allocation& left, const Allocation& taken) {
  ResourceMask mask = 0;
  for (const CardHold& hold : taken.cards) {
    if (shares_a_card(left, taken, hold.chip))
      mask |= cluster.resources.mask_of(cluster.chips[hold.chip].count);
  }
  return mask;
}

/// The resources that the claimant would lack if the victim stayed.
ResourceMask needed_for(const Cluster& cluster, const Victim& victim, const Proposed& plan) {
  const ResourceTable& resources = cluster.resources;
  ResourceMask mask = 0;
  ResourceMask devices = 0;
  std::unordered_map<const Node*, Resources> requests;
  for (const auto& [pod, before] : entries_of(victim, plan.transaction)) {
    const Node& node = *before.node;
    ResourceMask asked = 0;
    for (const Pod* nominee : node.pods) {
      if (nominee->job != &plan.claimant || nominee->indexed_as != PodState::Pending) continue;
      asked |= resources.mask_of(nominee->request());
      if (before.request && nominee->allocation.request)
        devices |= resources.accelerator_mask(*before.request);
      mask |= chips_in_common(cluster, before, nominee->allocation);
    }
    if (asked == 0) continue;
    Resources& request = requests[&node];
    request.add(pod->request(before));
    for (const auto [resource, quantity] : request) {
      if (!resources.may_be_unlisted(resource) &&
          node.used[resource] + quantity > node.object.allocatable[resource])
        mask |= resources.mask_of(resource) & asked;
    }
  }
  mask |= plan.limits_met & resources.mask_of(victim.pod->allocation.charge);
  // A supplier's sums can have room while the very device that is wanted is taken.
  if (mask == 0) mask = devices;
  return mask != 0 ? mask : no_resource;
}

/// Leaves out each branch that is within a share which names all that it holds.
void add_borrowers(EngineContext& context, const Queue& queue, Shortlist& list) {
  if (is_within_full_share(context, queue)) return;
  list.add(queue);
  for (const Queue* child : queue.children) add_borrowers(context, *child, list);
}

/// Returns the first of these victims that has no other place, with those before it placed.
const Pod* first_without_place(const Framework& framework, std::span<const Victim* const> victims,
                               Transaction& transaction) {
  const Placer::Scope anywhere(framework.placer);
  const Transaction::Mark start = transaction.mark();
  const auto has_place = [&](const Victim* victim) {
    for (Transaction::Mark entry = victim->first; entry < victim->last; ++entry) {
      Pod& pod = *transaction.log()[entry].pod;
      transaction.unplace(pod);
      const bool placed = framework.placer.place(pod, transaction).ok();
      pod.shape.reset();
      if (!placed) return false;
    }
    return true;
  };
  const auto stranded = std::ranges::find_if_not(victims, has_place);
  transaction.undo_to(start);
  return stranded != victims.end() ? (*stranded)->pod : nullptr;
}

}  // namespace

ClaimStatus ReclaimPolicy::ask_before_search(EngineContext& context, const Job& job, Amounts claim) {
  const Ledger::WithoutLeavingPods without_leaving(context.ledger);
  const ResourceTable& resources = context.cluster.resources;
  ShareHook& shares = *context.hooks.shares;
  if (const ResourceMask accelerators = resources.accelerator_mask(claim); accelerators != 0)
    return shares.claim(job, only(resources, claim, accelerators));
  ClaimStatus widest{{Status::No}};
  for (const Amount amount : claim) {
    ClaimStatus status = shares.claim(job, only(resources, claim, resources.mask_of(amount.resource)));
    if (!status.ok()) continue;
    if (status.ancestor == nullptr) return status;
    if (!widest.ok() || status.ancestor->within(*widest.ancestor)) widest = std::move(status);
  }
  return widest;
}

bool ReclaimPolicy::preemption_could_earn(const EngineContext& context, const Job& job, Amounts claim) {
  const ResourceTable& resources = context.cluster.resources;
  const ResourceMask accelerators = resources.accelerator_mask(claim);
  const ResourceMask decisive = accelerators != 0 ? accelerators : resources.mask_of(claim);
  for (const Queue* queue = job.queue; queue->parent != nullptr; queue = queue->parent) {
    for (const Amount share : queue->share) {
      const Quantity wanted = claim[share.resource];
      if ((resources.mask_of(share.resource) & decisive) == 0 || !wanted.positive() ||
          wanted > share.quantity)
        continue;
      Quantity lack = wanted - context.lending.headroom(*queue, share);
      for (const Job* lower : job.queue->victims) {
        if (!lack.positive() || lower->priority >= job.priority) break;
        lack -= lower->allocated[share.resource];
      }
      if (!lack.positive()) return true;
    }
  }
  return false;
}

bool ReclaimPolicy::devices_could_earn(const EngineContext& context, const Job& job, Amounts claim) {
  const ResourceTable& resources = context.cluster.resources;
  for (const Queue* queue = job.queue; queue->parent != nullptr; queue = queue->parent) {
    const ResourceMask devices =
        resources.accelerator_mask(queue->share) | resources.extended_mask(queue->share);
    for (const Amount share : queue->share) {
      if ((resources.mask_of(share.resource) & devices & ~resources.mask_of(claim)) != 0 &&
          context.lending.headroom(*queue, share).positive())
        return true;
    }
  }
  return false;
}

std::optional<VictimClass> ReclaimPolicy::least_class(const Pod& pod, ResourceMask lacking) const {
  const Queue& queue = *pod.job->queue;
  if (!queue.object.reclaimable || !is_really_placed(pod) || !is_preemptable(pod)) return std::nullopt;
  const bool may_owe =
      queue.missing() || !queue.children.empty() ||
      (queue.in_tree && (context_.lending.borrowed(queue.standing, pod.allocation.charge) & lacking) != 0);
  return may_owe ? std::optional(class_of(pod, VictimClass::Borrower)) : std::nullopt;
}

/// A queue whose share does not name a resource goes by the nearest one above it that does.
ReclaimPolicy::Debt ReclaimPolicy::debt_of(const Queue& queue, Amounts charge, const Job& claimant,
                                           const Extra& extra) const {
  if (!queue.object.reclaimable) return {};
  if (has_no_share_against(queue, claimant)) return {every_resource, every_resource};
  if (!queue.in_tree) return {};
  Lending& lending = context_.lending;
  Standing nearest;
  ResourceMask by_own_share = 0;
  ResourceMask within = 0;
  for (const Queue* level = &queue; !claimant.queue->within(*level); level = level->parent) {
    const auto more = extra.empty() ? extra.end() : extra.find(level);
    const Standing standing =
        more != extra.end() ? lending.standing_of(*level, more->second) : lending.standing(*level);
    if (level == &queue) by_own_share = lending.borrowed(standing, charge);
    nearest.above |= standing.above & ~nearest.named;
    nearest.named |= standing.named;
    within |= standing.named & ~standing.above;
  }
  const ResourceMask own = by_own_share & lending.borrowed(nearest, charge);
  return {own, own & lending.borrowed({nearest.named, nearest.above & ~within}, charge)};
}

std::optional<VictimClass> ReclaimPolicy::class_for(const Job& claimant, const Pod& pod,
                                                    ResourceMask lacking) const {
  const Queue& queue = *pod.job->queue;
  if (&queue == claimant.queue || !is_really_placed(pod) || !is_preemptable(pod)) return std::nullopt;
  if (ancestor_ != nullptr && queue.within(*ancestor_)) return std::nullopt;
  const Debt debt = debt_of(queue, pod.allocation.charge, claimant);
  if ((debt.branch & lacking) != 0) return class_of(pod, VictimClass::Borrower);
  // Two departments that are both within their shares would otherwise take the same room in turn.
  if ((debt.own & lacking) == 0 || ancestor_ != nullptr) return std::nullopt;
  return class_of(pod, VictimClass::SiblingsBorrower);
}

std::optional<VictimClass> ReclaimPolicy::least_class_in(const Job& claimant, const Queue& queue) const {
  if (&queue == claimant.queue || !queue.object.reclaimable) return std::nullopt;
  if (queue.in_tree && queue.children.empty() && is_within_full_share(context_, queue)) return std::nullopt;
  return VictimClass{VictimClass::Borrower, queue.object.priority};
}

std::optional<Shortlist> ReclaimPolicy::shortlist(const Job& claimant) const {
  const QueueTree& queues = context_.cluster.queues;
  // In a flat tree the shared answers are exact, and the walk below does not reach a queue that is missing.
  if (queues.root().children.size() + 1 == queues.ordered().size() ||
      queues.all().size() != queues.ordered().size())
    return std::nullopt;
  Shortlist list{std::vector<bool>(queues.ordered().size()), ancestor_ == nullptr};
  for (const Queue* above = claimant.queue->parent; above != nullptr; above = above->parent) list.add(*above);
  for (const Queue* branch = ancestor_ != nullptr ? ancestor_ : claimant.queue; branch->parent != nullptr;
       branch = branch->parent) {
    for (const Queue* sibling : branch->parent->children) {
      if (sibling != branch) add_borrowers(context_, *sibling, list);
    }
  }
  std::ranges::sort(list.nodes);
  list.nodes.erase(std::unique(list.nodes.begin(), list.nodes.end()), list.nodes.end());
  return list;
}

Permission ReclaimPolicy::permits(const Job& claimant, std::span<Pod* const> pods) const {
  const Job& job = *pods.front()->job;
  if (!has_no_share_against(*job.queue, claimant)) {
    Resources charges;
    for (const Pod* pod : pods) charges.add(pod->allocation.charge);
    if (!context_.hooks.shares->gives_back(job, charges, claimant)) return Permission::No;
  }
  const Millis safe_until = std::ranges::max(pods, {}, &Pod::safe_until)->safe_until;
  if (safe_until <= context_.now()) return Permission::Yes;
  context_.wakeups.wake_all_at(safe_until);
  return Permission::Later;
}

Ruling ReclaimPolicy::check_claim(const Proposed& plan, ResourceMask contested,
                                  const Queue*& ancestor) const {
  const ResourceTable& resources = context_.cluster.resources;
  const Transaction::Mark start = plan.transaction.mark();
  Resources charges;
  for (Pod* pod : plan.nominees) {
    charges.add(pod->allocation.charge);
    plan.transaction.unplace(*pod);
  }
  // Without cards, an extended resource that is short stands for the pod's accelerators.
  const ResourceMask cards = resources.accelerator_mask(charges);
  const ResourceMask accelerators = cards != 0 ? cards : resources.extended_mask(charges) & contested;
  ShareHook& shares = *context_.hooks.shares;
  const Resources claim = only(resources, charges, accelerators | contested);
  ClaimStatus status = shares.claim(plan.claimant, claim);
  if (accelerators == 0 && !status.ok()) {
    // Its share may not name what it lacks, and still cover the pod.
    status = shares.claim(plan.claimant, charges);
  } else if (accelerators != 0 && status.ok() && (contested & ~accelerators & ~no_resource) != 0) {
    ClaimStatus named = shares.claim(plan.claimant, only(resources, charges, accelerators));
    const bool wider =
        status.ancestor == nullptr || (named.ancestor != nullptr && status.ancestor->within(*named.ancestor));
    if (!named.ok() || wider) status = std::move(named);
  }
  Ruling ruling;
  if (!status.ok()) ruling.objection = {{Status::No}, plan.claimant.queue, 0, false, false};
  for (const Queue* queue = plan.claimant.queue; !status.ok() && queue->parent != nullptr;
       queue = queue->parent) {
    const auto exceeded = std::find_if(queue->share.begin(), queue->share.end(), [&](Amount share) {
      return claim[share.resource] > std::max(context_.lending.headroom(*queue, share), Quantity());
    });
    if (exceeded == queue->share.end()) continue;
    ruling.objection = {{Status::No}, plan.claimant.queue, (*exceeded).resource};
    break;
  }
  plan.transaction.undo_to(start);
  ancestor = status.ancestor;
  return ruling;
}

bool ReclaimPolicy::owes(const Need& need, const Proposed& plan, const Queue* ancestor,
                         const Extra& extra) const {
  const Queue& queue = *need.victim->pod->job->queue;
  if (ancestor != nullptr && queue.within(*ancestor)) return false;
  const Debt debt = debt_of(queue, charge_of(*need.victim, plan.transaction), plan.claimant, extra);
  return ((ancestor != nullptr ? debt.branch : debt.own) & need.resources) != 0;
}

void ReclaimPolicy::count_again(const Victim& victim, const Transaction& transaction, Extra& extra) {
  const Resources charge = charge_of(victim, transaction);
  for (const Queue* queue = victim.pod->job->queue; queue != nullptr; queue = queue->parent)
    extra[queue].add(charge);
}

/// A queue gives up victims for as long as it is above its share, the largest last. Further ones must fit
/// elsewhere.
Ruling ReclaimPolicy::justify(const Framework& framework, const Proposed& plan) const {
  const auto is_ours = [this](const Victim& victim) { return victim.policy == this && !victim.spared; };
  if (std::ranges::none_of(plan.victims.subspan(plan.first_new), is_ours)) return {};

  // While a gang is being placed, only its latest pod and their victims are judged.
  ResourceMask contested = 0;
  std::vector<Need> ours;
  for (const Victim& victim : plan.victims.subspan(plan.first_new)) {
    if (victim.policy == nullptr || victim.spared) continue;
    const ResourceMask needed = needed_for(context_.cluster, victim, plan);
    contested |= needed;
    if (is_ours(victim)) ours.push_back({&victim, needed});
  }
  const Queue* ancestor = nullptr;
  if (Ruling ruling = check_claim(plan, contested, ancestor); !ruling.ok()) return ruling;

  // Most plans leave each queue above its share.
  if (std::ranges::all_of(ours, [&](const Need& need) { return owes(need, plan, ancestor, {}); })) return {};
  Extra extra;
  for (const Need& need : ours) count_again(*need.victim, plan.transaction, extra);
  for (const Need& need : ours) {
    if (!owes(need, plan, ancestor, extra)) return {need.victim->pod};
  }
  const std::vector<const Victim*> scattered = beyond_excess(std::move(ours), plan, ancestor);
  return {scattered.empty() ? nullptr : first_without_place(framework, scattered, plan.transaction)};
}

/// Counts the victims for their queues again, the largest first, since that one may be the last to go. Where
/// even it leaves its queue within its share, the smallest are the ones too many.
std::vector<const Victim*> ReclaimPolicy::beyond_excess(std::vector<Need> needs, const Proposed& plan,
                                                        const Queue* ancestor) const {
  std::ranges::stable_sort(needs, std::greater(),
                           [](const Need& need) { return need.victim->harm.accelerators; });
  Extra extra;
  std::vector<const Victim*> beyond;
  for (size_t largest = 0; largest < needs.size(); ++largest) {
    const Need need = needs[largest];
    count_again(*need.victim, plan.transaction, extra);
    for (size_t i = needs.size(); !owes(need, plan, ancestor, extra) && i-- > largest;) {
      const Victim& smallest = *needs[i].victim;
      if (smallest.pod->job->queue != need.victim->pod->job->queue) continue;
      beyond.push_back(&smallest);
      if (i == largest) break;
      count_again(smallest, plan.transaction, extra);
      needs.erase(needs.begin() + static_cast<ptrdiff_t>(i));
    }
  }
  return beyond;
}

std::string ReclaimPolicy::grounds(const Job& claimant, const Pod& victim) const {
  const Queue& queue = *victim.job->queue;
  // A right that preempting has earned was not known beforehand, and can be that of a queue further up.
  const Queue* entitled = ancestor_ != nullptr ? ancestor_ : claimant.queue;
  while (entitled->share.empty() && entitled->parent != nullptr) entitled = entitled->parent;
  return concat("queue ", entitled->name, " is within its share, and queue ", queue.name,
                queue.missing() ? " has none" : " was above its own");
}

}  // namespace scoria::host
