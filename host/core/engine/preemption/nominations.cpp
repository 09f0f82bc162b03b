#include "core/engine/preemption/nominations.hpp"

#include "core/engine/gang/gang_placer.hpp"

namespace scoria::host {
namespace {

/// Without this pause, two queues could take the same room from each other in turn.
constexpr Millis safe_from_reclaim = 60'000;

/// A job whose nomination failed does not evict again at once, in case it would fail the same way.
constexpr Millis pause_after_failure = 5'000;

}  // namespace

void release_holds(const Framework& framework, std::span<Pod* const> pods) {
  Transaction transaction(framework.context.ledger);
  for (Pod* pod : pods) transaction.set(*pod, framework.shapes.pending(*pod));
  Decision nothing;
  framework.committer.commit(transaction, nothing);
}

void Nominations::review(Decision& decision) {
  if (framework_.context.reservations.holders().empty()) return;
  for (const Nomination& nomination : open_nominations()) {
    if (!intact(nomination)) give_up(nomination);
  }
  bind_as_planned(decision);
  const EngineContext& context = framework_.context;
  const bool more_will_leave = std::ranges::any_of(
      context.terminating, [&](const Pod* pod) { return expected_to_leave(context, *pod); });
  for (const Nomination& nomination : open_nominations()) {
    if (!bind_elsewhere(nomination, decision) && !more_will_leave) give_up(nomination);
  }
}

void Nominations::give_up(const Nomination& nomination) {
  framework_.context.lifecycle.pause_preemption(*nomination.front()->job, pause_after_failure);
  release_holds(framework_, nomination);
}

std::vector<Nominations::Nomination> Nominations::open_nominations() const {
  std::vector<Nomination> nominations;
  for (const Job* job : framework_.context.reservations.holders()) {
    if (Reservations::is_set_aside(*job)) continue;
    if (job->held_whole) {
      nominations.emplace_back(job->held.begin(), job->held.end());
      continue;
    }
    std::map<uint32_t, Nomination> by_subgroup;
    for (Pod* pod : job->held) {
      (pod->subgroup == no_subgroup ? nominations.emplace_back() : by_subgroup[pod->subgroup]).push_back(pod);
    }
    for (auto& [subgroup, nomination] : by_subgroup) nominations.push_back(std::move(nomination));
  }
  return nominations;
}

/// A hold counts on top of the pods that it waits for. So with every hold removed, the ledger shows what is
/// real.
void Nominations::bind_as_planned(Decision& decision) {
  const std::vector<Nomination> nominations = open_nominations();
  if (nominations.empty()) return;
  Transaction transaction(framework_.context.ledger);
  std::vector<std::vector<Allocation>> plans;
  for (const Nomination& nomination : nominations) {
    std::vector<Allocation>& planned = plans.emplace_back();
    for (const Pod* pod : nomination) planned.push_back(pod->allocation);
  }
  for (const Job* job : framework_.context.reservations.holders()) {
    for (Pod* pod : job->held) transaction.remove_tentatively(*pod);
  }
  const Transaction::Mark removed = transaction.mark();

  std::vector<Pod*> bound;
  for (size_t i = 0; i < nominations.size(); ++i) {
    const Transaction::Mark start = transaction.mark();
    if (place_as_planned(nominations[i], plans[i], transaction)) {
      bound.insert(bound.end(), nominations[i].begin(), nominations[i].end());
    } else {
      transaction.undo_to(start);
    }
  }
  if (bound.empty()) return;
  for (Transaction::Mark entry = 0; entry < removed; ++entry) {
    if (transaction.log()[entry].pod->state() == PodState::TentativelyRemoved) transaction.put_back(entry);
  }
  commit_bound(bound, transaction, decision);
}

bool Nominations::place_as_planned(const Nomination& nomination, std::span<const Allocation> planned,
                                   Transaction& transaction) {
  for (Pod* pod : nomination) transaction.unplace(*pod);
  const auto place = [&](size_t i) {
    Node& node = *planned[i].node;
    // Other cards that are free now may be the ones that another nomination is waiting for.
    const bool cards_free = std::ranges::all_of(planned[i].cards, [&node](const CardHold& hold) {
      return node.inventory(hold.chip)->takes(hold.card, hold.tenant);
    });
    return cards_free && framework_.placer.place_on(*nomination[i], node, transaction, &planned[i]).ok();
  };
  // A pod may have to wait for a peer that comes after it.
  for (size_t left = nomination.size(); left > 0;) {
    const size_t before = left;
    for (size_t i = 0; i < nomination.size(); ++i) {
      if (nomination[i]->state() != PodState::Pending) continue;
      if (place(i)) {
        --left;
      } else if (!seeks_peers(*nomination[i])) {
        return false;
      }
    }
    if (left == before) return false;
  }
  return framework_.context.gangs.may_run(nomination);
}

bool Nominations::bind_elsewhere(const Nomination& nomination, Decision& decision) {
  Transaction transaction(framework_.context.ledger);
  for (Pod* pod : nomination) transaction.unplace(*pod);
  if (!place_in_free_room(framework_, PodSet::all_of(nomination), transaction).ok() ||
      !framework_.context.gangs.may_run(nomination))
    return false;
  commit_bound(nomination, transaction, decision);
  return true;
}

void Nominations::commit_bound(const std::vector<Pod*>& pods, Transaction& transaction, Decision& decision) {
  EngineContext& context = framework_.context;
  // If a backend fails, the nominations are left to expire.
  if (!framework_.committer.commit(transaction, decision).ok()) return;
  const Millis safe_until = context.wakeups.wake_all_at(context.now() + safe_from_reclaim);
  for (Pod* pod : pods) pod->safe_until = safe_until;
}

bool Nominations::intact(const Nomination& nomination) const {
  const EngineContext& context = framework_.context;
  // Held pods do not tie their job to a queue, so it may have moved to one that has no limits to ask.
  const Job& job = *nomination.front()->job;
  if (!job.queue->in_tree || !job.queue->children.empty() || job.barred) return false;
  return context.gangs.may_run(nomination) && std::ranges::all_of(nomination, [&](const Pod* pod) {
           return pod->nominated && pod->held_until > context.now() && pod->allocation.node->present;
         });
}

}  // namespace scoria::host
