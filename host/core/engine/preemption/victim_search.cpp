#include "core/engine/preemption/victim_search.hpp"

namespace scoria::host {
namespace {

/// Counts the pods of these units or victims that are of the protected pod's queue, and higher than it.
template <typename Items>
int32_t higher_pods(const Items& items, const Pod& protected_pod) {
  int32_t count = 0;
  for (const auto& item : items) {
    if (item.policy != nullptr && item.pod->job->queue == protected_pod.job->queue &&
        item.harm.highest.priority > VictimSet::priority_of(protected_pod))
      count += item.harm.pods;
  }
  return count;
}

}  // namespace

bool VictimSearch::place(Pod& pod, PlacementStatus::Cause cause) {
  best_.reset();
  settled_ = false;
  const std::shared_ptr<Shape> shape = pod.shape;
  const std::shared_ptr<HarmIndex> index =
      framework_.indexes.harm(shape, victims_.rights(), victims_.most_accelerators);
  if (cause == PlacementStatus::Quota) {
    // With a node free, the victims can be on any node.
    const bool has_room = framework_.indexes.room(index->footprint())->holds(1);
    const Transaction::Mark start = transaction_.mark();
    tried_ = {};
    if (carry_out(pod, tried_).placed) {
      if (has_room) return true;
      keep_if_better(start, {});
    }
  }
  if (!failed_shape_ || failed_shape_->signature != shape->signature) failed_.clear();
  failed_shape_ = shape;
  // The pods that were placed since some nodes failed may be what those lacked.
  for (int rounds = failed_.empty() ? 1 : 2; rounds > 0 && !settled_; --rounds) {
    if (const Domain* domain = framework_.placer.domain()) {
      search_nodes(pod, index->footprint(), index->entries_in(domain->nodes));
    } else {
      search_cluster(pod, *index);
    }
    if (best_) break;
    failed_.clear();
  }
  if (!best_) search_lingering(pod, index->footprint());
  return settled_ || (best_ && carry_out(pod, *best_).placed);
}

/// The index ranks pods that the claimant may not evict before those that linger, and so can hide them.
void VictimSearch::search_lingering(Pod& pod, const Footprint& footprint) {
  std::set<NodeIndex> nodes;
  for (const Pod* other : framework_.context.terminating) {
    if (victims_.units().lingers(*other) && other->allocation.node->present)
      nodes.insert(other->allocation.node->index);
  }
  const Domain* domain = framework_.placer.domain();
  for (const NodeIndex node : nodes) {
    if (domain != nullptr && !std::ranges::binary_search(domain->nodes, node)) continue;
    if (settled_ || (best_ && budget_.running_low()) || !budget_.spend(1)) return;
    search_node(pod, footprint, *framework_.context.cluster.nodes.at(node), {});
  }
}

void VictimSearch::search_cluster(Pod& pod, HarmIndex& index) {
  const EvictionRights& rights = victims_.rights();
  const std::set<HarmIndex::Entry>& entries = index.entries();
  const std::optional<Shortlist> shortlist = rights.policies.back()->shortlist(victims_.claimant());
  if (!shortlist) return search_nodes(pod, index.footprint(), entries);
  // Pods that are leaving anyway lie outside any shortlist.
  const auto first_victim =
      entries.lower_bound({{.highest = {VictimClass::Borrower, std::numeric_limits<int32_t>::min()}}, 0});
  search_nodes(pod, index.footprint(), std::vector(entries.begin(), first_victim));
  if (shortlist->pods <= Shortlist::most_pods) {
    search_nodes(pod, index.footprint(), index.entries_in(shortlist->nodes));
  } else {
    search_nodes(pod, index.footprint(), entries, VictimClass::Nobody, &*shortlist);
  }
  if (shortlist->covers_others || rights.policies.size() > 1)
    search_nodes(pod, index.footprint(), entries, VictimClass::SiblingsBorrower);
}

template <typename Entries>
void VictimSearch::search_nodes(Pod& pod, const Footprint& footprint, const Entries& entries,
                                VictimClass::Tier least, const Shortlist* shortlist) {
  for (HarmIndex::Entry entry : entries) {
    if (entry.harm.pods == 0 && !entry.harm.lingers && least != VictimClass::Nobody) continue;
    if (entry.harm.pods > 0) entry.harm.highest.tier = std::max(entry.harm.highest.tier, least);
    if (settled_ || (best_ && (best_->cover.harm <= entry.harm || budget_.running_low()))) return;
    if (entry.harm.highest > victims_.rights().highest) return;
    Node& node = *framework_.context.cluster.nodes.at(entry.node);
    if ((shortlist != nullptr && !shortlist->has_pod_on(node)) || failed_.contains(entry.node)) continue;
    if (!budget_.spend(1)) return;
    if (takes_sole_victim(pod, node, entry)) return;
    if (!search_node(pod, footprint, node, entry.harm)) failed_.insert(entry.node);
  }
}

/// Most often the index has found the one victim that is needed, and nothing forbids it.
bool VictimSearch::takes_sole_victim(Pod& pod, Node& node, const HarmIndex::Entry& entry) {
  if (entry.sole == nullptr || entry.harm.pods != 1) return false;
  const std::optional<VictimUnit> unit = victims_.units().smallest_with(*entry.sole, every_resource);
  if (!unit || unit->harm != entry.harm) return false;
  const Transaction::Mark start = transaction_.mark();
  // The index only estimates what the cards need, and the pods that are leaving may free enough.
  if (std::ranges::any_of(node.pods, [](const Pod* other) {
        return other->allocation.leaves_soon && !other->allocation.cards.empty();
      }))
    return false;
  tried_ = {&node, {{*unit}}};
  if (!carry_out(pod, tried_).placed) return false;
  keep_if_better(start, entry.harm);
  return settled_;
}

/// Returns false if the node cannot take the pod at any price.
bool VictimSearch::search_node(Pod& pod, const Footprint& footprint, Node& node, const Harm& floor) {
  const Transaction::Mark start = transaction_.mark();
  victims_.await_leaving_pods(node);
  std::vector<Protected> waits;
  tried_ = {};
  bool placed = try_covers(pod, footprint, node, waits).placed;
  const bool cannot_beat_best = !placed && best_ && tried_.cover.harm >= best_->cover.harm;
  for (const auto [waited_for, higher_before] : waits) {
    if (placed && higher_pods(victims_.taken_since(start), *waited_for) <= higher_before) continue;
    if (!victims_.forbid_chain_from(*waited_for)) continue;
    placed = false;
    if (best_ && higher_pods(best_->cover.units, *waited_for) > 0) best_.reset();
  }
  if (placed) {
    keep_if_better(start, floor);
  } else {
    victims_.undo_to(start);
  }
  return placed || cannot_beat_best;
}

/// Shares, guards and gangs judge victims only once these are known to be needed. A forbidden one is left
/// out, and the search goes round again.
VictimSearch::Outcome VictimSearch::try_covers(Pod& pod, const Footprint& footprint, Node& node,
                                               std::vector<Protected>& waits) {
  const Reason reason = framework_.evaluator.verdict(*pod.shape, node.index);
  if (reason == 0) return carry_out(pod, tried_ = {&node});
  if (!framework_.evaluator.eviction_helps(reason)) return {};
  NodeCover& sums = framework_.indexes.node_cover();
  sums.look_at(footprint, node);
  std::vector<VictimUnit> units;
  victims_.units().list(node, sums.lacking(), units);
  std::erase_if(units, [&](const VictimUnit& unit) { return unit.harm.highest > victims_.rights().highest; });

  for (bool by_trial = false; !budget_.ended();) {
    const Cover* estimate = sums.find(units, victims_.accelerators_left());
    if (estimate == nullptr) return {};
    tried_ = {&node, *estimate};
    if (best_ && tried_.cover.harm >= best_->cover.harm) return {};
    by_trial |= estimate->units.empty();
    if (by_trial) {
      std::optional<Cover> cover = cover_by_trial(*pod.shape, node, units);
      if (!cover) return {};
      tried_.cover = std::move(*cover);
    }
    if (!budget_.spend(std::ssize(tried_.cover.units) + tried_.cover.harm.pods / 16)) return {};
    const Outcome outcome = carry_out(pod, tried_);
    if (outcome.placed || (outcome.refused == nullptr && std::exchange(by_trial, true))) return outcome;
    if (outcome.refused == nullptr) continue;
    if (!leave_out_refused(outcome, units, waits)) return {};
  }
  return {};
}

/// Returns false if the refused victim is none of the cover that was tried.
bool VictimSearch::leave_out_refused(const Outcome& outcome, std::vector<VictimUnit>& units,
                                     std::vector<Protected>& waits) const {
  if (outcome.refused_for_now)
    waits.push_back({outcome.refused, higher_pods(tried_.cover.units, *outcome.refused)});
  const auto refused = std::ranges::find(tried_.cover.units, outcome.refused, &VictimUnit::pod);
  if (refused == tried_.cover.units.end()) return false;
  std::erase_if(units, [&](const VictimUnit& unit) {
    return unit.pod == refused->pod && unit.extent == refused->extent;
  });
  return true;
}

/// Removes all the units tentatively, then puts back, highest first, each one that the shape has room beside.
std::optional<Cover> VictimSearch::cover_by_trial(const Shape& shape, const Node& node,
                                                  std::span<const VictimUnit> units) {
  if (!budget_.spend(2 * std::ssize(units) + 1)) return std::nullopt;
  std::vector<Transaction::Mark> marks = {transaction_.mark()};
  for (const VictimUnit& unit : units) {
    for (Pod* pod : std::vector(node.pods)) {
      if (unit.includes(*pod)) transaction_.remove_tentatively(*pod);
    }
    marks.push_back(transaction_.mark());
  }
  std::optional<Cover> cover;
  if (framework_.evaluator.verdict(shape, node.index) == 0) cover.emplace();
  for (size_t i = units.size(); cover && i-- > 0;) {
    const Transaction::Mark without = transaction_.mark();
    for (Transaction::Mark entry = marks[i]; entry < marks[i + 1]; ++entry) transaction_.put_back(entry);
    if (transaction_.mark() == without || framework_.evaluator.verdict(shape, node.index) == 0) continue;
    transaction_.undo_to(without);
    cover->units.insert(cover->units.begin(), units[i]);
    cover->harm.add(units[i].harm);
  }
  transaction_.undo_to(marks.front());
  return cover;
}

/// Call it with the last option in the transaction.
void VictimSearch::keep_if_better(Transaction::Mark start, const Harm& floor) {
  tried_.cover.harm = victims_.harm_since(start);
  const bool better = !best_ || tried_.cover.harm < best_->cover.harm;
  settled_ = better && tried_.cover.harm <= floor;
  if (better) best_ = std::move(tried_);
  if (!settled_) victims_.undo_to(start);
}

VictimSearch::Outcome VictimSearch::carry_out(Pod& pod, const Option& option) {
  const Transaction::Mark start = transaction_.mark();
  if (option.node != nullptr) victims_.await_leaving_pods(*option.node);
  Outcome outcome;
  for (const VictimUnit& unit : option.cover.units) {
    const Permission permission = victims_.take(unit);
    if (permission == Permission::Yes) continue;
    victims_.undo_to(start);
    return {false, unit.pod, permission == Permission::Later};
  }
  outcome.placed = relieve_limits([&]() -> QuotaStatus {
    const Transaction::Mark unplaced = transaction_.mark();
    Placer& placer = framework_.placer;
    const PlacementStatus status = option.node != nullptr ? placer.place_on(pod, *option.node, transaction_)
                                                          : placer.place(pod, transaction_);
    if (!status.ok() && status.cause != PlacementStatus::Quota) return {{Status::Fault}};
    if (!status.ok()) {
      victims_.limits_met |= framework_.context.cluster.resources.mask_of(status.quota.short_of);
      return status.quota;
    }
    Pod* const nominee = &pod;
    Ruling ruling = victims_.justify(framework_, start, {&nominee, 1});
    if (ruling.ok()) return {};
    transaction_.undo_to(unplaced);
    const auto reclaims = [](const VictimUnit& unit) {
      return unit.policy != nullptr && unit.policy->kind() == EvictionKind::Reclaim;
    };
    const auto reclaimed = std::ranges::find_if(option.cover.units, reclaims);
    outcome.refused = ruling.unjustified != nullptr           ? ruling.unjustified
                      : reclaimed != option.cover.units.end() ? reclaimed->pod
                                                              : nullptr;
    return ruling.unjustified != nullptr ? QuotaStatus{{Status::Fault}} : std::move(ruling.objection);
  });
  if (!outcome.placed) victims_.undo_to(start);
  return outcome;
}

bool VictimSearch::relieve_limits(const std::function<QuotaStatus()>& attempt) {
  std::optional<LimitRelief> relief;
  QuotaStatus objection = attempt();
  while (objection.kind == Status::No && objection.eviction_helps) {
    if (goes_by_queue_sums(objection) || relief || !victims_.await_all_leaving_pods()) {
      if (!relief) relief.emplace(framework_.context, victims_, objection);
      const std::optional<VictimUnit> unit = relief->next(budget_);
      if (!unit) return false;
      const Permission permission = victims_.take(*unit);
      if (permission == Permission::Later) victims_.forbid_chain_from(*unit->pod);
      if (permission != Permission::Yes) continue;
    }
    const QuotaStatus previous = std::exchange(objection, attempt());
    // The pods that were passed over may relieve another limit.
    if (objection.short_of != previous.short_of || objection.full_queue != previous.full_queue)
      relief.reset();
  }
  return objection.ok();
}

}  // namespace scoria::host
