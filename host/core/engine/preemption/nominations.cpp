#include "core/engine/preemption/nominations.hpp"

#include "core/engine/gang/gang_placer.hpp"

namespace scoria::host {
namespace {

/// Without this pause, two queues could take the same room from each other in turn.
constexpr Millis safe_from_reclaim = 60'000;

/// A job whose claim failed does not evict again at once, in case it would fail the same way.
constexpr Millis pause_after_failure = 5'000;

}  // namespace

void release_holds(const Tools& tools, std::span<Pod* const> pods) {
  Transaction transaction(tools.context.ledger);
  for (Pod* pod : pods) transaction.set(*pod, tools.shapes.pending(*pod));
  Decision nothing;
  tools.committer.commit(transaction, nothing);
}

void Claims::review(Decision& decision) {
  if (tools_.context.holders.empty()) return;
  for (const Claim& claim : open_claims()) {
    if (!intact(claim)) give_up(claim);
  }
  bind_as_planned(decision);
  const Context& context = tools_.context;
  const bool more_will_leave = std::ranges::any_of(
      context.terminating, [&](const Pod* pod) { return expected_to_leave(context, *pod); });
  for (const Claim& claim : open_claims()) {
    if (!bind_elsewhere(claim, decision) && !more_will_leave) give_up(claim);
  }
}

void Claims::give_up(const Claim& claim) {
  Job& job = *claim.front()->job;
  job.progress.claims_again_at = tools_.context.wake_after(pause_after_failure, job);
  release_holds(tools_, claim);
}

std::vector<Claims::Claim> Claims::open_claims() const {
  std::vector<Claim> claims;
  for (const Job* job : tools_.context.holders) {
    if (job->queue->set_aside_for == job) continue;
    if (job->progress.held_whole) {
      claims.emplace_back(job->held.begin(), job->held.end());
      continue;
    }
    std::map<uint32_t, Claim> by_subgroup;
    for (Pod* pod : job->held) {
      (pod->subgroup == no_subgroup ? claims.emplace_back() : by_subgroup[pod->subgroup]).push_back(pod);
    }
    for (auto& [subgroup, claim] : by_subgroup) claims.push_back(std::move(claim));
  }
  return claims;
}

/// A hold counts on top of the pods that it waits for. So with every hold lifted, the books show what is
/// real.
void Claims::bind_as_planned(Decision& decision) {
  const std::vector<Claim> claims = open_claims();
  if (claims.empty()) return;
  Transaction transaction(tools_.context.ledger);
  std::vector<std::vector<Holding>> plans;
  for (const Claim& claim : claims) {
    std::vector<Holding>& planned = plans.emplace_back();
    for (const Pod* pod : claim) planned.push_back(pod->holding);
  }
  for (const Job* job : tools_.context.holders) {
    for (Pod* pod : job->held) transaction.lift(*pod);
  }
  const Transaction::Mark lifted = transaction.mark();

  std::vector<Pod*> bound;
  for (size_t i = 0; i < claims.size(); ++i) {
    const Transaction::Mark start = transaction.mark();
    if (place_as_planned(claims[i], plans[i], transaction)) {
      bound.insert(bound.end(), claims[i].begin(), claims[i].end());
    } else {
      transaction.undo_to(start);
    }
  }
  if (bound.empty()) return;
  for (Transaction::Mark entry = 0; entry < lifted; ++entry) {
    if (transaction.log()[entry].pod->state() == PodState::Lifted) transaction.put_back(entry);
  }
  commit_bound(bound, transaction, decision);
}

bool Claims::place_as_planned(const Claim& claim, std::span<const Holding> planned,
                              Transaction& transaction) {
  for (Pod* pod : claim) transaction.unplace(*pod);
  const auto place = [&](size_t i) {
    Node& node = *planned[i].node;
    // Other cards that are free now may be the ones that another claim is waiting for.
    const bool cards_free = std::ranges::all_of(planned[i].cards, [&node](const CardHold& hold) {
      return node.inventory(hold.chip)->takes(hold.card, hold.tenant);
    });
    return cards_free && tools_.placer.place_on(*claim[i], node, transaction, &planned[i]);
  };
  // A pod may have to wait for a peer that comes after it.
  for (size_t left = claim.size(); left > 0;) {
    const size_t before = left;
    for (size_t i = 0; i < claim.size(); ++i) {
      if (claim[i]->state() != PodState::Pending) continue;
      if (place(i)) {
        --left;
      } else if (!seeks_peers(*claim[i])) {
        return false;
      }
    }
    if (left == before) return false;
  }
  return tools_.context.may_run(claim);
}

bool Claims::bind_elsewhere(const Claim& claim, Decision& decision) {
  Transaction transaction(tools_.context.ledger);
  for (Pod* pod : claim) transaction.unplace(*pod);
  if (place_in_free_room(tools_, Party::all_of(claim), transaction) || !tools_.context.may_run(claim))
    return false;
  commit_bound(claim, transaction, decision);
  return true;
}

void Claims::commit_bound(const std::vector<Pod*>& pods, Transaction& transaction, Decision& decision) {
  Context& context = tools_.context;
  if (tools_.committer.commit(transaction, decision)) return;  // A backend failed, so the claims will expire.
  const Millis safe_until = context.wake_all_at(context.now() + safe_from_reclaim);
  for (Pod* pod : pods) pod->safe_until = safe_until;
}

bool Claims::intact(const Claim& claim) const {
  const Context& context = tools_.context;
  return context.may_run(claim) && std::ranges::all_of(claim, [&](const Pod* pod) {
           return pod->nominated && pod->held_until > context.now() && pod->holding.node->present;
         });
}

}  // namespace scoria::host
