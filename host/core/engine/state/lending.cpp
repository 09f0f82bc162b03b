#include "core/engine/state/lending.hpp"

#include "core/model/allocation.hpp"

namespace scoria::host {
namespace {

/// How long a controller is given to make the pods of a restarted job again.
constexpr Millis return_time = 30'000;

constexpr Millis mixing_pause = 3'600'000;

}  // namespace

void Lending::forget_queues() {
  expectations_.clear();
  for (QueueSet* set : {&new_standings_, &to_divide_, &to_compare_, &cut_}) set->take();
}

void Lending::settle(bool new_tree, bool new_total) {
  const bool new_demand = wakeups_.take_demand_change();
  if (!hooks_.shares) return;
  const size_t expected = expectations_.size();
  end_expectations();
  refresh();
  if (new_demand || new_tree || new_total || expectations_.size() != expected) {
    for (Queue* queue :
         hooks_.shares->divide(!new_tree && !new_total && !settings_.slow, to_divide_.take())) {
      queue->keys_stale = true;
      ledger_.changed_queues().insert(*queue);
      wakeups_.shares_changed();
      compare_share(*queue);
    }
    refresh();
  }
  for (Queue* queue : to_compare_.take()) compare_headroom(*queue);
}

void Lending::refresh() {
  const Resources nothing;
  for (Queue* queue : ledger_.changed_queues().take()) {
    to_divide_.insert(*queue);
    if (queue->parent == nullptr) continue;
    to_compare_.insert(*queue);
    const Standing standing = standing_of(*queue, nothing);
    if (std::exchange(queue->standing, standing) != standing) new_standings_.insert(*queue);
  }
}

const std::vector<Queue*>& Lending::take_new_standings() {
  refresh();
  return new_standings_.take();
}

void Lending::compare_share(Queue& queue) {
  const auto cut = [&](Amount share) {
    return share.quantity < queue.settled_share[share.resource] && headroom(queue, share) < Quantity();
  };
  if (queue.parent != nullptr && std::any_of(queue.share.begin(), queue.share.end(), cut)) cut_.insert(queue);
  queue.settled_share = queue.share;
}

void Lending::compare_headroom(Queue& queue) {
  for (const Amount share : queue.share) {
    const Quantity now = headroom(queue, share);
    const std::optional<Quantity> before = queue.headroom.find(share.resource);
    if (before == now) continue;
    queue.headroom.set(share.resource, now);
    if (!before || now > *before) wakeups_.rights_gained(queue, now.positive() || queue.children.empty());
    if (now < Quantity() && (!before || now < *before)) wakeups_.borrowing_changed();
  }
  if (queue.headroom.raw()->count == queue.share.raw()->count) return;
  // The share no longer names some resource.
  queue.headroom.clear();
  wakeups_.borrowing_changed();
  compare_headroom(queue);
}

Standing Lending::standing_of(const Queue& queue, Amounts more) const {
  Standing standing;
  for (const Amount share : queue.share) {
    const ResourceMask bit = cluster_.resources.mask_of(share.resource);
    standing.named |= bit;
    if (more[share.resource] > headroom(queue, share)) standing.above |= bit;
  }
  return standing;
}

/// What a share does not name is borrowed too, unless the pods have a right of their own to be there.
ResourceMask Lending::borrowed(Standing standing, Amounts charge) const {
  const ResourceMask held = cluster_.resources.mask_of(charge);
  const ResourceMask accelerators = cluster_.resources.accelerator_mask(charge);
  const ResourceMask decisive = accelerators != 0 ? accelerators : held;
  const bool entitled = (standing.named & decisive) != 0 && (standing.above & decisive) == 0;
  const ResourceMask unprotected = !entitled           ? every_resource
                                   : accelerators == 0 ? cluster_.resources.extended_mask(charge)
                                                       : 0;
  // It is cards that a claimant lacks, whichever model of them is borrowed.
  const bool borrows_model = (standing.above & held & cluster_.resources.model_mask()) != 0;
  return (standing.above | (unprotected & ~standing.named) | (borrows_model ? accelerators : 0)) &
         (held | no_resource);
}

QuotaStatus Lending::check_loan(const Pod& pod, Amounts amounts, bool wants_message) const {
  const Queue& queue = *pod.job->queue;
  if (is_pinned(pod)) {
    Resources pinned(amounts);
    for (const Pod* shielded : pod.object.preemptable ? std::vector<Pod*>() : unpinned_core(*pod.job))
      pinned.add(shielded->allocation.charge);
    if (QuotaStatus status = check_pinning(*pod.job, pinned, wants_message); !status.ok()) return status;
  }
  if (expectations_.empty()) return {};
  const Queue& root = cluster_.queues.root();
  for (const auto [resource, quantity] : amounts) {
    if (queue.allocated[resource] + quantity <= queue.share[resource]) continue;
    const Quantity kept = kept_for_others(queue, resource);
    if (!kept.positive() || root.allocated[resource] + quantity + kept <= cluster_.total[resource]) continue;
    return {
        {Status::No, "the room that it would borrow is kept for another queue's job, which is restarting"},
        &root,
        resource,
        false,
        true,
        true};
  }
  return {};
}

Quantity Lending::kept_for_others(const Queue& queue, Resource resource) const {
  Quantity kept;
  for (const auto& [other, expectation] : expectations_) {
    if (other == &queue) continue;
    kept += std::min(expectation.charge[resource], other->share[resource].beyond(other->allocated[resource]));
  }
  return kept;
}

/// What the queues below deserve or can never give back, whichever is more, with the queue's own such pods.
Quantity Lending::pledged_below(const Queue& queue, Resource resource) const {
  Quantity pledged = queue.pinned[resource];
  for (const Queue* child : queue.children)
    pledged += std::max(child->share[resource], pledged_below(*child, resource)) - child->pinned[resource];
  return pledged;
}

QuotaStatus Lending::check_pinning(const Job& job, Amounts amounts, bool wants_message) const {
  const Queue& own = *job.queue;
  if (!settings_.actions.reclaim || !hooks_.shares || !own.in_tree || !own.object.reclaimable) return {};
  const ResourceTable& resources = cluster_.resources;
  const ResourceMask accelerators = resources.accelerator_mask(amounts) | resources.extended_mask(amounts);
  for (const auto [resource, quantity] : amounts) {
    if ((resources.mask_of(resource) & accelerators) == 0) continue;
    // A queue's children may use what it deserves and they do not.
    Quantity beyond = quantity;
    const Queue* queue = &own;
    for (; queue->parent != nullptr && beyond.positive(); queue = queue->parent)
      beyond = beyond.beyond(queue->share[resource].beyond(pledged_below(*queue, resource)));
    if (!beyond.positive()) continue;
    const Quantity pledged = pledged_below(*queue, resource);
    const Quantity own_unused = own.share[resource].beyond(own.pinned[resource]);
    if (pledged - queue->pinned[resource] <= own_unused || pledged + beyond <= cluster_.total[resource])
      continue;
    QuotaStatus refusal{{Status::No}, nullptr, resource, true, false, true};
    const std::optional<ChipIndex> chip = resources.chip(resource);
    if (wants_message) {
      refusal.message = concat("it cannot be evicted, so it may not borrow ",
                               resources.name(chip ? cluster_.chips[*chip].count : resource),
                               " that other queues than ", own.name, " deserve");
    }
    return refusal;
  }
  return {};
}

void Lending::expect_return(Queue& queue, Amounts charge) {
  if (!hooks_.shares || cluster_.queues.stale() || !queue.in_tree) return;
  Expectation& expectation = expectations_[&queue];
  expectation.charge.add(charge);
  expectation.demand.add(charge);
  expectation.until = wakeups_.wake_all_at(cluster_.now() + return_time);
  ledger_.post_demand(queue, Sign::Plus, charge);
}

void Lending::pod_arrived(Queue& queue, Amounts charge) {
  const auto entry = expectations_.find(&queue);
  if (entry == expectations_.end()) return;
  Resources returned;
  for (const auto [resource, quantity] : charge) {
    returned.add(resource, std::min(quantity, entry->second.demand[resource]));
    entry->second.demand.add(resource, returned[resource] * -1);
  }
  ledger_.post_demand(queue, Sign::Minus, returned);
}

void Lending::note_mixed_plan(const Job& claimant) {
  const auto is_over = [this](const auto& entry) { return entry.second <= cluster_.now(); };
  std::erase_if(mixed_plans_, is_over);
  std::erase_if(mixing_paused_until_, is_over);
  mixed_plans_[claimant.id] = cluster_.now() + mixing_pause;
}

void Lending::note_reclaim(const Job& victim) {
  const auto entry = mixed_plans_.extract(victim.id);
  if (entry && entry.mapped() > cluster_.now())
    mixing_paused_until_[victim.queue->name] = wakeups_.wake_all_at(cluster_.now() + mixing_pause);
}

bool Lending::may_mix(const Queue& queue) const {
  const Millis* until = find_in(mixing_paused_until_, queue.name);
  return until == nullptr || *until <= cluster_.now();
}

void Lending::end_expectations() {
  std::erase_if(expectations_, [this](const auto& entry) {
    const auto& [queue, expectation] = entry;
    if (expectation.until > cluster_.now()) return false;
    ledger_.post_demand(*queue, Sign::Minus, expectation.demand);
    return true;
  });
}

}  // namespace scoria::host
