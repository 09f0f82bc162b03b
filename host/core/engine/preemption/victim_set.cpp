#include "core/engine/preemption/victim_set.hpp"

#include "core/engine/preemption/eviction_check.hpp"

namespace scoria::host {

void VictimSet::await(Pod& pod, const Harm& harm) {
  const Transaction::Mark entry = transaction_.remove_tentatively(pod);
  record({nullptr, &pod, entry, entry + 1, harm});
}

void VictimSet::await_leaving_pods(const Node& node) {
  // Each removal moves the last pod into the gap.
  for (size_t i = node.pods.size(); i-- > 0;) {
    if (node.pods[i]->allocation.leaves_soon) await(*node.pods[i]);
  }
}

bool VictimSet::await_all_leaving_pods() {
  const size_t before = victims_.size();
  for (Pod* pod : context_.terminating) {
    if (pod->allocation.leaves_soon) await(*pod);
  }
  return victims_.size() > before;
}

std::vector<Pod*> VictimSet::pods_of(const VictimUnit& unit) const {
  if (unit.extent == VictimUnit::OnePod) return {unit.pod};
  std::vector<Pod*> pods;
  std::ranges::copy_if(unit.pod->job->pods, std::back_inserter(pods),
                       [&](const Pod* pod) { return unit.includes(*pod); });
  std::ranges::sort(pods, ByArrival());
  return pods;
}

bool VictimSet::is_spare_subgroup(std::span<Pod* const> pods) {
  const Job& job = *pods.front()->job;
  const auto owns_pods = [&](const Pod* pod) {
    return context_.cluster.pods_owned.contains(pod->object.meta.uid);
  };
  if (job.placed() != job.count(PodState::Bound) || std::ranges::any_of(pods, owns_pods)) return false;
  const Transaction::Mark start = transaction_.mark();
  for (Pod* pod : pods) transaction_.remove_tentatively(*pod);
  const bool whole = context_.gangs.whole(job);
  transaction_.undo_to(start);
  return whole;
}

Permission VictimSet::take(const VictimUnit& unit) {
  Pod& pod = *unit.pod;
  if (!takes_room(pod.state())) return Permission::Yes;  // It went with an earlier unit.
  if (unit.policy == nullptr) {
    await(pod, unit.harm);
    return Permission::Yes;
  }
  const EvictionPolicy& policy = *unit.policy;
  VictimUnit grown = unit;
  if (policy.kind() && grown.extent == VictimUnit::OnePod && pod.state() == PodState::Bound &&
      !units_.is_surplus(pod))
    grown.extent = pod.subgroup != no_subgroup ? VictimUnit::Subgroup : VictimUnit::WholeGang;
  if (grown.extent == VictimUnit::Subgroup && !is_spare_subgroup(pods_of(grown)))
    grown.extent = VictimUnit::WholeGang;
  const bool whole_gang = grown.extent == VictimUnit::WholeGang;
  const std::vector<Pod*> pods = pods_of(grown);
  Harm harm;
  VictimClass victim_class = unit.harm.highest;
  for (const Pod* member : pods) {
    victim_class.priority = priority_of(*member);
    harm.add(units_.harm_of(*member, victim_class));
  }
  if (harm.accelerators > accelerators_left() || harm.highest > rights_.highest) return Permission::No;
  if (const Permission permission = ask(policy, pods, whole_gang); permission != Permission::Yes)
    return permission == Permission::Later && harm.accelerators <= proportionate_accelerators
               ? permission
               : Permission::No;
  const Transaction::Mark first = transaction_.mark();
  for (Pod* member : pods) transaction_.remove_tentatively(*member);
  record({&policy, &pod, first, transaction_.mark(), harm, whole_gang});
  return Permission::Yes;
}

bool VictimSet::may_take(const VictimUnit& unit) {
  return unit.policy == nullptr ||
         ask(*unit.policy, pods_of(unit), unit.extent == VictimUnit::WholeGang) == Permission::Yes;
}

Permission VictimSet::ask(const EvictionPolicy& policy, std::span<Pod* const> pods, bool whole_gang) {
  if (!policy.kind()) return Permission::Yes;
  const Job& job = *pods.front()->job;
  const auto limit = highest_priorities_.find(job.queue);
  const auto forbidden = [&](const Pod* pod) {
    return !is_preemptable(*pod) || (limit != highest_priorities_.end() && priority_of(*pod) > limit->second);
  };
  if (std::ranges::any_of(pods, forbidden)) return Permission::No;
  if (whole_gang && (job.count(PodState::Held) > 0 || (rights_.only_surplus && pods.size() > 1)))
    return Permission::No;

  Permission permission = policy.permits(claimant_, pods);
  if (permission != Permission::No) {
    const Permission guarded = ask_guards(context_, claimant_, pods, whole_gang, *policy.kind());
    if (guarded != Permission::Yes) permission = guarded;
  }
  const auto binding = [](const Pod* pod) { return pod->state() == PodState::Binding; };
  return permission == Permission::Yes && std::ranges::any_of(pods, binding) ? Permission::Later : permission;
}

/// Other waiting pods of the claimant's queue may have use for all pods as low as this one. Then higher ones
/// must go in any case, and one protected pod must not hold up every claim.
bool VictimSet::is_spoken_for(const Pod& pod) {
  const ResourceTable& resources = context_.cluster.resources;
  const bool by_accelerators = resources.accelerators_in(claim).positive();
  const auto size_of = [&](Amounts amounts) {
    return by_accelerators ? resources.accelerators_in(amounts) : amounts[SCORIA_CPU];
  };
  const Queue& own = *claimant_.queue;
  const bool preempts = pod.job->queue == &own;
  // The pods that the plan has placed so far count as waiting.
  Quantity placed;
  for (const Pod* nominee : claimant_.pending)
    placed += nominee->state() == PodState::Binding ? size_of(nominee->allocation.charge) : Quantity();
  const auto [known, added] = wanted_.try_emplace(preempts, placed);
  if (added) {
    for (const auto& [key, job] : context_.cluster.jobs) {
      if (job.queue == &own && (!preempts || job.priority >= claimant_.priority))
        known->second += size_of(job.wanted.sums());
    }
  }
  Quantity wanted = known->second;
  if (!preempts && size_of(own.share).positive())
    wanted = std::min(wanted, size_of(own.share) - size_of(own.allocated.sums()) + placed);
  Quantity lower;
  for (const Job* job : pod.job->queue->victims) {
    if (job->priority > priority_of(pod)) break;
    lower += size_of(job->allocated.sums());
  }
  return (wanted - size_of(claim)).positive() &&
         wanted - size_of(claim) >= std::max(lower, size_of(pod.allocation.charge));
}

bool VictimSet::forbid_chain_from(const Pod& pod) {
  const auto [known, added] = spoken_for_.try_emplace({pod.job->queue, priority_of(pod)});
  if (added) known->second = is_spoken_for(pod);
  if (known->second) return false;
  int32_t& limit = highest_priorities_.try_emplace(pod.job->queue, priority_of(pod)).first->second;
  limit = std::min(limit, priority_of(pod));
  return true;
}

Ruling VictimSet::justify(const Framework& framework, Transaction::Mark since,
                          std::span<Pod* const> nominees) {
  const Proposed plan{claimant_, transaction_, victims_, victims_.size() - taken_since(since).size(),
                      nominees,  limits_met};
  for (const auto& policy : rights_.policies) {
    Ruling ruling = policy->justify(framework, plan);
    overruled_ |= !ruling.ok();
    if (!ruling.ok()) return ruling;
  }
  return {};
}

void VictimSet::record(const Victim& victim) {
  victims_.push_back(victim);
  if (most_accelerators != any_accelerators) accelerators_ += victim.harm.accelerators;
}

void VictimSet::undo_to(Transaction::Mark mark) {
  transaction_.undo_to(mark);
  for (; !victims_.empty() && victims_.back().first >= mark; victims_.pop_back()) {
    if (most_accelerators != any_accelerators) accelerators_ -= victims_.back().harm.accelerators;
  }
}

int64_t VictimSet::accelerators_left() const {
  return most_accelerators - accelerators_;
}

std::span<const Victim> VictimSet::taken_since(Transaction::Mark mark) const {
  return {std::ranges::lower_bound(victims_, mark, {}, &Victim::first), victims_.end()};
}

Harm VictimSet::harm_since(Transaction::Mark mark) const {
  Harm harm;
  for (const Victim& victim : taken_since(mark)) {
    if (!victim.spared) harm.add(victim.harm);
  }
  return harm;
}

}  // namespace scoria::host
