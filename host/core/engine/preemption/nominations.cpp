#include "core/engine/preemption/nominations.hpp"

#include <ranges>

#include "core/engine/gang/gang_placer.hpp"
#include "core/engine/preemption/node_indexes.hpp"
#include "core/engine/preemption/reclaim_policy.hpp"
#include "core/engine/time/room_guard.hpp"

namespace scoria::host {
namespace {

/// Without this pause, two queues could take the same room from each other in turn.
constexpr Millis safe_from_reclaim = 60'000;

/// A job whose nomination failed does not evict again at once, in case it would fail the same way.
constexpr Millis pause_after_failure = 5'000;

bool goes_with(const Pod& pod, const Pod& other) {
  return &pod == &other ||
         (other.job == pod.job && other.state() == PodState::Held &&
          (pod.job->held_whole || (pod.subgroup != no_subgroup && other.subgroup == pod.subgroup)));
}

/// Whether the held pod's node and cards would hold it, leaving out the holds of other nominations.
bool has_its_room(const ResourceTable& resources, const Pod& pod) {
  const Node& node = *pod.allocation.node;
  const auto counts = [&](const Pod& other) {
    return other.state() != PodState::Held || goes_with(pod, other);
  };
  for (const Amount wanted : pod.request()) {
    Quantity used = node.used[wanted.resource];
    const Quantity allocatable = node.object.allocatable[wanted.resource];
    if (resources.may_be_unlisted(wanted.resource) || used <= allocatable) continue;
    for (const Pod* other : node.pods)
      used -= counts(*other) ? Quantity() : other->request()[wanted.resource];
    if (used > allocatable) return false;
  }
  std::vector<scoria_tenant> others;
  return std::ranges::all_of(pod.allocation.cards, [&](const CardHold& hold) {
    others.clear();
    for (const Pod* other : node.pods) {
      for (const CardHold& theirs : other->allocation.cards) {
        if (theirs.chip == hold.chip && theirs.card == hold.card && other != &pod && counts(*other))
          others.push_back(theirs.tenant);
      }
    }
    return node.inventory(hold.chip)->takes_beside(hold.card, hold.tenant, others);
  });
}

/// A supplier frees the devices of a pod that has gone only once some controller has.
bool has_supplied_devices(const Pod* pod) {
  return pod->allocation.request != nullptr;
}

bool is_held(std::span<Pod* const> pods) {
  return pods.front()->state() == PodState::Held;
}

}  // namespace

void release_holds(const Framework& framework, std::span<Pod* const> pods) {
  Transaction transaction(framework.context.ledger);
  for (Pod* pod : pods) transaction.set(*pod, framework.shapes.pending(*pod));
  Decision nothing;
  framework.committer.commit(transaction, nothing);
}

void Nominations::review(Decision& decision) {
  if (context_.holds.holders().empty()) return;
  const bool more_will_leave = std::ranges::any_of(context_.terminating, [&](const Pod* pod) {
    return pod->allocation.leaves_soon || pod->leaves_by > context_.now();
  });
  std::vector<Nomination> nominations = take_candidates(!more_will_leave || context_.settings.slow);
  std::erase_if(nominations, [this](const Nomination& nomination) {
    if (intact(nomination)) return false;
    give_up(nomination);
    return true;
  });
  for (Nomination& nomination : nominations) assess(nomination);
  bind_as_planned(nominations, decision);
  for (const Nomination& nomination : nominations) {
    const bool may_fit = nomination.nodes_clear || (nomination.may_move && nomination.idle_room->holds(1));
    if (is_held(nomination.pods) && (may_fit || !more_will_leave)) bind_elsewhere(nomination, decision);
    if (!is_held(nomination.pods)) continue;
    if (more_will_leave ||
        (nomination.nodes_clear && std::ranges::any_of(nomination.pods, has_supplied_devices))) {
      context_.holds.watch(*nomination.pods.front(), nomination.idle_room);
    } else {
      give_up(nomination);
    }
  }
}

void Nominations::release_beyond_share(const Queue& queue) {
  Holds::Pods pods;
  for (const Job* job : context_.holds.holders()) {
    if (job->queue->within(queue))
      std::ranges::copy_if(job->held, std::inserter(pods, pods.end()), &Pod::claims_share);
  }
  const std::vector<Nomination> nominations = nominations_of(pods);
  for (const Nomination& nomination : std::views::reverse(nominations)) {
    Transaction transaction(context_.ledger);
    Resources claim;
    for (Pod* pod : nomination.pods) {
      claim.add(pod->allocation.charge);
      transaction.unplace(*pod);
    }
    const bool covered =
        ReclaimPolicy::ask_before_search(context_, *nomination.pods.front()->job, claim).ok();
    transaction.undo_to(0);
    if (!covered) release_holds(framework_, nomination.pods);
  }
}

std::vector<Nominations::Nomination> Nominations::take_candidates(bool all) {
  Holds& holds = context_.holds;
  Holds::Pods pods = holds.take_due();
  for (const auto& [index, watchers] : holds.watchers()) {
    if (!all && (!index || index->holds(1))) pods.insert(watchers.begin(), watchers.end());
  }
  if (all) {
    for (const Job* job : holds.holders()) pods.insert(job->held.begin(), job->held.end());
  }
  return nominations_of(pods);
}

std::vector<Nominations::Nomination> Nominations::nominations_of(const Holds::Pods& pods) {
  std::vector<Nomination> nominations;
  std::set<std::pair<const Job*, uint32_t>> listed;
  for (Pod* pod : pods) {
    const Job& job = *pod->job;
    if (!job.held_whole && pod->subgroup == no_subgroup) {
      nominations.push_back({{pod}});
    } else if (listed.emplace(&job, job.held_whole ? no_subgroup : pod->subgroup).second) {
      std::ranges::copy_if(job.held, std::back_inserter(nominations.emplace_back().pods),
                           [&](const Pod* other) { return goes_with(*pod, *other); });
    }
  }
  std::ranges::sort(nominations, [](const Nomination& a, const Nomination& b) {
    const Pod* x = a.pods.front();
    const Pod* y = b.pods.front();
    return x->job != y->job ? x->job->id < y->job->id : PlacedFirst()(x, y);
  });
  return nominations;
}

/// Each node that is still too full must shed a pod, so there must be as much room elsewhere.
void Nominations::assess(Nomination& nomination) const {
  const auto clear = [this](const Pod* pod) { return has_its_room(context_.cluster.resources, *pod); };
  nomination.nodes_clear = std::ranges::all_of(nomination.pods, clear);
  if (nomination.nodes_clear) return;
  const PodSet any_one{*nomination.pods.front()->job, nomination.pods};
  nomination.idle_room = framework_.indexes.room(Footprint(context_.cluster, framework_.shapes, any_one));
  const int64_t copies = nomination.idle_room->copies();
  std::unordered_set<const Node*> too_full;
  for (const Pod* pod : nomination.pods) {
    if (std::ssize(too_full) > copies) break;
    if (!too_full.contains(pod->allocation.node) && !clear(pod)) too_full.insert(pod->allocation.node);
  }
  nomination.may_move = std::ssize(too_full) <= copies;
}

void Nominations::give_up(const Nomination& nomination) {
  const auto lingers = [this](const Pod* pod) {
    return pod->state() == PodState::Terminating && pod->leaves_by > context_.now();
  };
  // A hold that ends while its victims linger has not failed.
  const bool renews = std::ranges::any_of(nomination.pods, [&](const Pod* pod) {
    return pod->nominated && pod->held_until <= context_.now() &&
           std::ranges::any_of(pod->allocation.node->pods, lingers);
  });
  if (!renews) context_.lifecycle.pause_preemption(*nomination.pods.front()->job, pause_after_failure);
  release_holds(framework_, nomination.pods);
}

/// A hold counts on top of the pods that it waits for. So with the holds removed, the ledger shows what is
/// real. Those on other nodes matter only to limits, and to rules that look beyond one node.
void Nominations::bind_as_planned(std::span<const Nomination> nominations, Decision& decision) {
  std::vector<std::pair<const Nomination*, std::vector<Allocation>>> plans;
  Holds::Pods holds;
  bool has_inter_pod_rules = false;
  for (const Nomination& nomination : nominations) {
    if (!nomination.nodes_clear) continue;
    std::vector<Allocation>& planned = plans.emplace_back(&nomination, 0).second;
    for (Pod* pod : nomination.pods) {
      planned.push_back(pod->allocation);
      has_inter_pod_rules |= framework_.shapes.of(*pod)->is_volatile;
      std::ranges::copy_if(pod->allocation.node->pods, std::inserter(holds, holds.end()),
                           [](const Pod* other) { return other->state() == PodState::Held; });
    }
  }
  Transaction transaction(context_.ledger);
  std::vector<Pod*> bound;
  for (bool again = !plans.empty(); again;) {
    transaction.undo_to(0);
    bound.clear();
    for (const Job* job : has_inter_pod_rules ? context_.holds.holders() : std::set<Job*, ByArrival>())
      holds.insert(job->held.begin(), job->held.end());
    for (Pod* pod : holds) transaction.remove_tentatively(*pod);
    bool met_limit = false;
    for (const auto& [nomination, planned] : plans) {
      const Transaction::Mark start = transaction.mark();
      if (place_as_planned(*nomination, planned, transaction, met_limit)) {
        bound.insert(bound.end(), nomination->pods.begin(), nomination->pods.end());
      } else {
        transaction.undo_to(start);
      }
    }
    again = met_limit && !std::exchange(has_inter_pod_rules, true);
  }
  if (bound.empty()) return;
  for (Transaction::Mark entry = 0; entry < holds.size(); ++entry) {
    if (transaction.log()[entry].pod->state() == PodState::TentativelyRemoved) transaction.put_back(entry);
  }
  commit_bound(bound, transaction, decision);
}

bool Nominations::place_as_planned(const Nomination& nomination, std::span<const Allocation> planned,
                                   Transaction& transaction, bool& met_limit) {
  const std::vector<Pod*>& pods = nomination.pods;
  for (Pod* pod : pods) transaction.unplace(*pod);
  const auto place = [&](size_t i) {
    Node& node = *planned[i].node;
    // Other cards that are free now may be the ones that another nomination is waiting for.
    const bool cards_free = std::ranges::all_of(planned[i].cards, [&node](const CardHold& hold) {
      return node.inventory(hold.chip)->takes(hold.card, hold.tenant);
    });
    if (!cards_free) return false;
    const PlacementStatus status = framework_.placer.place_on(*pods[i], node, transaction, &planned[i]);
    met_limit |= !status.ok() && status.cause == PlacementStatus::Quota;
    return status.ok();
  };
  // A pod may have to wait for a peer that comes after it.
  for (size_t left = pods.size(); left > 0;) {
    const size_t before = left;
    for (size_t i = 0; i < pods.size(); ++i) {
      if (pods[i]->state() != PodState::Pending) continue;
      if (place(i)) {
        --left;
      } else if (!seeks_peers(*pods[i])) {
        return false;
      }
    }
    if (left == before) return false;
  }
  return context_.gangs.may_run(pods);
}

void Nominations::bind_elsewhere(const Nomination& nomination, Decision& decision) {
  const RoomGuard guard(framework_, *nomination.pods.front()->job, RoomGuard::Mode::Everyones);
  Transaction transaction(context_.ledger);
  for (Pod* pod : nomination.pods) transaction.unplace(*pod);
  if (place_in_free_room(framework_, PodSet::all_of(nomination.pods), transaction).ok() &&
      context_.gangs.may_run(nomination.pods))
    commit_bound(nomination.pods, transaction, decision);
}

void Nominations::commit_bound(const std::vector<Pod*>& pods, Transaction& transaction, Decision& decision) {
  // If a backend fails, the nominations are left to expire.
  if (!framework_.committer.commit(transaction, decision).ok()) return;
  for (Pod* pod : pods) pod->safe_until = Wakeups::whole_second_from(context_.now() + safe_from_reclaim);
}

bool Nominations::intact(const Nomination& nomination) const {
  // Held pods do not tie their job to a queue, so it may have moved to one that has no limits to ask.
  const Job& job = *nomination.pods.front()->job;
  if (!job.queue->in_tree || !job.queue->children.empty() || job.barred) return false;
  return context_.gangs.may_run(nomination.pods) && std::ranges::all_of(nomination.pods, [&](const Pod* pod) {
           return pod->nominated && pod->held_until > context_.now() && pod->allocation.node->present;
         });
}

}  // namespace scoria::host
