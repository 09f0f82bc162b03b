#include "core/model/ledger.hpp"

namespace scoria::host {
namespace {

bool has_started(PodState state) {
  return state == PodState::Succeeded || (takes_room(state) && state != PodState::Terminating);
}

int32_t& count_of(Job& job, PodState state) {
  return job.counts[static_cast<size_t>(state)];
}

bool is_starting(PodState state) {
  return state == PodState::Held || state == PodState::Binding;
}

void unrank_victim(Job& job) {
  if (job.victim_rank) job.queue->victims.erase(&job);
  job.victim_rank.reset();
}

void post_to_subgroup(const Pod& pod, Sign sign) {
  if (pod.subgroup == no_subgroup) return;
  scoria_subgroup& subgroup = pod.job->subgroups[pod.subgroup];
  if (has_started(pod.state())) subgroup.started += static_cast<int32_t>(sign);
  if (pod.state() == PodState::Pending) subgroup.waiting += static_cast<int32_t>(sign);
}

void offer_cards(const Chip& chip, const Inventory& inventory, Resources& offer) {
  if (!offer[chip.count].positive()) return;
  if (inventory.plain()) offer.add(chip.cards, offer[chip.count] * SCORIA_WHOLE_CARD);
  for (const CardSpec& card : inventory.specs()) {
    if (card.healthy) offer.add(chip.cards, Quantity(SCORIA_WHOLE_CARD));
    if (card.healthy && chip.memory) offer.add(*chip.memory, Quantity(card.memory_worth));
    if (card.healthy && chip.cores) offer.add(*chip.cores, Quantity(card.cores_worth));
  }
}

bool is_demand(const Allocation& allocation) {
  return allocation.state == PodState::Pending || (takes_room(allocation.state) && allocation.node->in_pool);
}

bool counts_as_ungated(const Pod& pod) {
  return pod.past_queue_gate && (pod.state() == PodState::Pending || pod.state() == PodState::Gated);
}

/// Whether the chip's count in the job's minResources stands for whole cards. Its pods know best.
bool needs_whole_cards(const Job& job, const Chip& chip, const ResourceTable& resources) {
  const Quantity count = job.allocated[chip.count] + job.wanted[chip.count];
  if (count.positive())
    return job.allocated[chip.cards] + job.wanted[chip.cards] >= count * SCORIA_WHOLE_CARD;
  const Resources& minimum = job.group->min_resources;
  return chip.whole_by_default.value_or(false) &&
         std::none_of(minimum.begin(), minimum.end(), [&](Amount each) {
           return each.resource != chip.count && resources.chip(each.resource) == resources.chip(chip.count);
         });
}

Resources offer_of(const Cluster& cluster, const Node& node) {
  Resources offer;
  if (!node.in_pool) return offer;
  if (!node.usable()) {
    // What the queues hold here must not count against the rest of the cluster.
    for (const Pod* pod : node.pods) {
      if (pod->job != nullptr) offer.add(pod->allocation.charge);
    }
    return offer;
  }
  for (const auto [resource, quantity] : node.object.allocatable) {
    if (!cluster.resources.may_be_unlisted(resource) && !node.supply.allocatable.find(resource))
      offer.add(resource, quantity);
  }
  offer.add(node.supply.total);
  for (const auto& inventory : node.inventories)
    offer_cards(cluster.chips[inventory->chip()], *inventory, offer);
  for (const NodeAccelerators& kind :
       cluster.resources.models().empty() ? std::span<const NodeAccelerators>() : node.accelerators) {
    for (const Resource model : cluster.resources.models_counting(kind.model)) offer.add(model, kind.healthy);
  }
  for (const Pod* pod : node.pods) {
    if (pod->job != nullptr) continue;
    for (const auto [resource, quantity] : pod->allocation.charge) {
      offer.add(resource, std::min(quantity, offer[resource]) * -1);
    }
  }
  return offer;
}

}  // namespace

void Ledger::exchange(Pod& pod, Allocation& other) {
  // Most exchanges place a pod or take it back, which leaves its queue's demand as it is.
  keeps_demand_ = is_demand(pod.allocation) && is_demand(other) && pod.allocation.charge == other.charge;
  post(pod, Sign::Minus, true);
  std::swap(pod.allocation, other);
  post(pod, Sign::Plus, true);
  keeps_demand_ = false;
  if (pod.job != nullptr) recompute(*pod.job);
}

Allocation Ledger::withdraw(Pod& pod) {
  post(pod, Sign::Minus, false);
  file_as(pod, PodState::Ignored);
  pod.view.request = pod.object.request.raw();
  return std::exchange(pod.allocation, {});
}

void Ledger::enter(Pod& pod, Allocation allocation) {
  pod.allocation = std::move(allocation);
  post(pod, Sign::Plus, false);
  index(pod);
}

void Ledger::confirm(Pod& pod) {
  --count_of(*pod.job, pod.state());
  pod.allocation.state = PodState::Bound;
  ++count_of(*pod.job, pod.state());
  index(pod);
}

void Ledger::rank_victim(Job& job) const {
  unrank_victim(job);
  if (job.bound.empty()) return;
  const Pod& first = **job.bound.begin();
  const bool alone = job.view.started > job.min_member || job.bound.size() == 1;
  // The job's sum would overstate the gang while some of its pods are leaving or held.
  const bool summed = !alone && job.count(PodState::Terminating) + job.count(PodState::Held) == 0;
  const Amounts charge = summed ? job.allocated.sums() : first.allocation.charge;
  job.victim_rank = {.priority = job.priority,
                     .pods = alone ? 1 : static_cast<int32_t>(job.bound.size()),
                     .accelerators = cluster_.resources.accelerators_in(charge).units(),
                     .grace_period = first.object.grace_period,
                     .youth = -std::max(first.view.scheduled, first.object.meta.created),
                     .lateness = -static_cast<int64_t>(first.arrival)};
  job.queue->victims.insert(&job);
}

void Ledger::file_as(Pod& pod, PodState state) {
  const PodState before = std::exchange(pod.indexed_as, state);
  if (pod.job == nullptr || before == state) return;
  Job& job = *pod.job;
  const auto refile = [&](auto& pods, PodState filed_state) {
    if (before == filed_state) pods.erase(&pod);
    if (state == filed_state) pods.insert(pods.end(), &pod);
  };
  refile(job.pending, PodState::Pending);
  refile(job.held, PodState::Held);
  refile(job.bound, PodState::Bound);
  if (is_starting(before)) starting_.erase(&pod);
  if (is_starting(state)) starting_.insert(&pod);
  if (has_started(before) || has_started(state)) rank_victim(job);
}

void Ledger::regroup(Pod& pod, const std::optional<SubgroupSpec>& subgroup) {
  post_to_subgroup(pod, Sign::Minus);
  pod.job->set_subgroup(pod, subgroup);
  post_to_subgroup(pod, Sign::Plus);
}

void Ledger::post(Pod& pod, Sign sign, bool tentative) {
  pod.view.request = pod.request().raw();
  if (pod.state() == PodState::Ignored) return;
  pod.view.terminating = pod.state() == PodState::Terminating ? 1 : 0;
  if (pod.job != nullptr) post_to_job(pod, sign);
  if (takes_room(pod.state())) post_to_node(pod, sign, tentative);
}

void Ledger::post_to_node(Pod& pod, Sign sign, bool tentative) {
  Node& node = *pod.allocation.node;
  if (sign == Sign::Plus) {
    node.add(pod);
    pod.view.node = &node.view;
    for (const CardHold& hold : pod.allocation.cards)
      node.inventory(hold.chip)->add_tenant(hold.card, hold.tenant);
  } else {
    node.remove(pod);
    for (const CardHold& hold : pod.allocation.cards)
      node.inventory(hold.chip)->remove_tenant(hold.card, pod.view);
  }
  for (const ChipIndex chip : pod.allocation.closed_chips)
    node.inventory(chip)->count_unknown_tenant(static_cast<int>(sign));
  cluster_.nodes.post_usage(node, sign, pod.request());
  if (pod.job == nullptr || !node.usable()) recompute(node);
  listener_(pod, sign, tentative);
  if (sign == Sign::Minus) pod.view.node = nullptr;
}

void Ledger::post_to_job(Pod& pod, Sign sign) {
  Job& job = *pod.job;
  const PodState state = pod.state();
  const Amounts charge = pod.allocation.charge;
  const int32_t one = sign == Sign::Plus ? 1 : -1;
  count_of(job, state) += one;
  post_to_subgroup(pod, sign);
  if (pod.waits_at_queue_gate()) job.at_queue_gate += one;
  if (counts_as_ungated(pod)) post_up(job, &Queue::ungated, sign, charge);
  if (pod.object.phase == PodPhase::Running) job.running += one;
  if (has_started(state)) {
    job.roles[pod.role].started += one;
    job.view.started += one;
  }
  if (takes_room(state) && pod.allocation.node->in_pool) {
    job.allocated.post(sign, charge);
    if (hiders_ == 0 || !pod.allocation.leaves_soon) post_up(job, &Queue::allocated, sign, charge);
    if (!keeps_demand_) post_up(job, &Queue::demand, sign, charge);
    post_kinds_of_room(pod, sign);
  } else if (state == PodState::Pending || (state == PodState::Gated && pod.object.queue_gated)) {
    // A pod at its queue's gate cannot be placed, but it waits for quota like any other.
    job.roles[pod.role].waiting += state == PodState::Pending ? one : 0;
    job.view.waiting += state == PodState::Pending ? one : 0;
    job.wanted.post(sign, charge);
    if (!keeps_demand_) post_up(job, &Queue::demand, sign, charge);
  } else {
    job.excused.post(sign, charge);
  }
}

void Ledger::post_kinds_of_room(const Pod& pod, Sign sign) {
  const Allocation& allocation = pod.allocation;
  if (allocation.leaves_soon) post_up(*pod.job, &Queue::leaving, sign, allocation.charge);
  if (allocation.pinned && allocation.state != PodState::Terminating)
    post_up(*pod.job, &Queue::pinned, sign, allocation.charge);
}

void Ledger::post_leaving(Queue& queue, Sign sign) {
  if (queue.leaving.sums().empty()) return;
  queue.allocated.post(sign, queue.leaving.sums());
  for (Queue* child : queue.children) post_leaving(*child, sign);
}

bool Ledger::recompute(Job& job) {
  const bool needs = job.group && !job.group->min_resources.empty() && job.phase != GroupPhase::Completed;
  if (!needs && job.unmet.empty()) return false;

  job.space->reserved.post(Sign::Minus, job.reserved);
  post_up(job, &Queue::reserved, Sign::Minus, job.reserved);
  post_up(job, &Queue::demand, Sign::Minus, job.foreseen);
  job.unmet.clear();
  job.foreseen.clear();
  if (needs) work_out_unmet(job);
  const auto reserves = [&job](Resource resource) {
    return job.admitted ? std::min(job.unmet[resource], job.approved[resource]) : Quantity();
  };
  const bool fell = std::any_of(job.reserved.begin(), job.reserved.end(),
                                [&](Amount before) { return reserves(before.resource) < before.quantity; });
  job.reserved.clear();
  for (const Amount amount : job.unmet) job.reserved.add(amount.resource, reserves(amount.resource));

  job.space->reserved.post(Sign::Plus, job.reserved);
  post_up(job, &Queue::reserved, Sign::Plus, job.reserved);
  post_up(job, &Queue::demand, Sign::Plus, job.foreseen);
  return fell;
}

void Ledger::work_out_unmet(Job& job) const {
  const ResourceTable& resources = cluster_.resources;
  for (const auto [resource, minimum] : job.group->min_resources) {
    if (resources.role(resource) >= ResourceRole::Cards) continue;
    const Quantity rest = minimum.beyond(job.allocated[resource] + job.excused[resource]);
    job.unmet.add(resource, rest);
    job.foreseen.add(resource, rest.beyond(job.wanted[resource]));
    if (resources.role(resource) != ResourceRole::CardCount) continue;
    const Chip& chip = cluster_.chips[*resources.chip(resource)];
    if (!needs_whole_cards(job, chip, resources)) continue;
    job.unmet.add(chip.cards, rest * SCORIA_WHOLE_CARD);
    job.foreseen.add(chip.cards, job.foreseen[resource] * SCORIA_WHOLE_CARD);
  }
}

void Ledger::post(Job& job, Sign sign) {
  auto& counts = job.queue->jobs_by_priority;
  if (sign == Sign::Plus) {
    ++counts[job.priority];
    rank_victim(job);
  } else {
    if (--counts[job.priority] == 0) counts.erase(job.priority);
    unrank_victim(job);
  }
  post_sums(job, sign);
}

void Ledger::post_sums(const Job& job, Sign sign) {
  post_up(job, &Queue::allocated, sign, job.allocated.sums());
  post_up(job, &Queue::reserved, sign, job.reserved);
  for (const Resources* part : {&job.allocated.sums(), &job.wanted.sums(), &job.foreseen}) {
    post_up(job, &Queue::demand, sign, *part);
  }
  for (const Pod* pod : job.pods) {
    if (counts_as_ungated(*pod)) post_up(job, &Queue::ungated, sign, pod->allocation.charge);
    if (takes_room(pod->state()) && pod->allocation.node->in_pool) post_kinds_of_room(*pod, sign);
  }
}

void Ledger::post_up(const Job& job, Tally Queue::*sum, Sign sign, Amounts amounts) {
  if (!job.barred || (sum != &Queue::demand && sum != &Queue::ungated))
    post_up(*job.queue, sum, sign, amounts);
}

void Ledger::post_up(Queue& leaf, Tally Queue::*sum, Sign sign, Amounts amounts) {
  if (amounts.empty() || cluster_.queues.stale()) return;
  // What a queue outside the tree holds is gone from the cluster all the same.
  if (!leaf.in_tree && (sum == &Queue::allocated || sum == &Queue::leaving))
    (cluster_.queues.root().*sum).post(sign, amounts);
  for (Queue* queue = &leaf; queue != nullptr; queue = queue->parent) {
    (queue->*sum).post(sign, amounts);
    queue->keys_stale = true;
    if (queue->in_tree) changed_queues_.insert(*queue);
  }
}

void Ledger::recompute(Node& node) {
  cluster_.total.post(Sign::Minus, node.offered);
  node.offered = offer_of(cluster_, node);
  cluster_.total.post(Sign::Plus, node.offered);
}

void Ledger::set_shared_supply(Resources total) {
  cluster_.total.post(Sign::Minus, shared_supply_);
  shared_supply_ = std::move(total);
  cluster_.total.post(Sign::Plus, shared_supply_);
}

void Ledger::rebuild_queues() {
  changed_queues_.take();
  cluster_.queues.rebuild();
  for (const auto& [key, job] : cluster_.jobs) post_sums(job, Sign::Plus);
}

}  // namespace scoria::host
