#include "core/engine/gang/topology_search.hpp"

namespace scoria::host {
namespace {

/// How many domains in which eviction would make room are compared, of those that promise the least harm.
constexpr int most_domains_compared = 8;

DomainQuery query_for(const EngineContext& context, const PodSet& pod_set, const Domain* within) {
  DomainQuery query{pod_set.job, pod_set.subgroup, within};
  query.least.add(pod_set.least_sum([](const Pod& pod) -> Amounts { return pod.request(); }));
  if (pod_set.subgroup == no_subgroup) {
    query.all = pod_set.job.wanted.sums();
  } else {
    for (const Pod* pod : pod_set.pods) query.all.add(pod->request());
  }
  query.all.raise_to(query.least);
  // Nodes do not list card memory, so their sums say nothing of it.
  for (const Amount amount : Resources(query.all)) {
    if (!context.cluster.resources.may_be_unlisted(amount.resource)) continue;
    query.least.erase(amount.resource);
    query.all.erase(amount.resource);
  }
  return query;
}

/// A gang or a subgroup that is starting, such as "gang of 8", and how many of it have room.
struct Headcount {
  std::string subject;  ///< Pods that only join others have no subject.
  int32_t room = 0;
};

Headcount headcount(const PodSet& pod_set, int32_t placed) {
  const Job& job = pod_set.job;
  if (pod_set.until_whole) {
    const int32_t room = job.view.started + placed;
    return {concat("gang of ", std::max(job.min_member, room + 1)), room};
  }
  if (job.lack_of(pod_set.subgroup) == 0) return {};
  const scoria_subgroup& subgroup = job.subgroups[pod_set.subgroup];
  return {concat("subgroup ", subgroup.name, " of ", subgroup.started + pod_set.count),
          subgroup.started + placed};
}

FillStatus without_limit(const PodSet& pod_set, FillStatus result) {
  if (result.ok() || !result.tried) return result;
  const auto [subject, room] = headcount(pod_set, result.placed);
  if (subject.empty()) return result;
  result.pending_reason = reworded(
      *result.pending_reason, concat(subject, " has room for ", room, ": ", result.pending_reason->message));
  return result;
}

FillStatus under_limit(const PodSet& pod_set, const DomainOffer& offer, const Domain& best,
                       FillStatus result) {
  if (offer.limit.empty() || result.pending_reason->kind != PendingCause::Nodes)
    return without_limit(pod_set, std::move(result));
  const auto [subject, room] = headcount(pod_set, result.placed);
  const std::string nearest = subject.empty()
                                  ? concat(": in ", best.name, ", ")
                                  : concat(" for ", pod_set.until_whole ? "the " : "", subject,
                                           ": the best, ", best.name, ", has room for ", room, ": ");
  result.pending_reason = reworded(
      *result.pending_reason, concat("no ", offer.limit, " has room", nearest, result.pending_reason->message,
                                     offer.remark.empty() ? "" : "; ", offer.remark));
  return result;
}

/// Keeps the order of the tiers, and within each puts the domains first that promise the least harm.
std::vector<const Domain*> worth_trying(PlacementRun& run, const PodSet& pod_set,
                                        std::span<const Domain> domains) {
  const std::vector<std::optional<Harm>> estimates = run.estimate(pod_set, domains);
  std::vector<std::tuple<int, Harm, const Domain*>> ranked;
  int tiers = 0;
  for (size_t i = 0; i < domains.size(); ++i) {
    if (i > 0 && domains[i].tier != domains[i - 1].tier) ++tiers;
    if (estimates[i]) ranked.emplace_back(tiers, *estimates[i], &domains[i]);
  }
  std::ranges::sort(ranked);
  std::vector<const Domain*> order;
  order.reserve(ranked.size());
  for (const auto& [tier, harm, domain] : ranked) order.push_back(domain);
  return order;
}

FillStatus try_offer(PlacementRun& run, const PodSet& pod_set, const DomainOffer& offer,
                     const DomainFill& fill) {
  const std::vector<const Domain*> domains = worth_trying(run, pod_set, offer.domains);
  if (domains.empty()) return FillStatus::untried(PendingCause::Nodes, "no domain could hold it");
  const Transaction::Mark start = run.mark();
  FillStatus nearest;
  const Domain* nearest_in = nullptr;
  const Domain* cheapest = nullptr;
  Harm least_harm;
  int compared = 0;
  for (const Domain* each : domains) {
    const Domain& domain = *each;
    if (cheapest != nullptr && (domain.tier != cheapest->tier || compared == most_domains_compared)) break;
    if (FillStatus result = fill(&domain); !result.ok()) {
      // Without a limit, what counts is why the last and widest did not do.
      if (nearest_in != nullptr && !offer.limit.empty() &&
          std::pair(result.placed, domain.tier) <= std::pair(nearest.placed, nearest_in->tier))
        continue;
      nearest = std::move(result);
      nearest_in = &domain;
      continue;
    }
    const Harm harm = run.harm_since(start);
    if (harm == Harm() || (cheapest == nullptr && each == domains.back())) return {};
    run.undo_to(start);
    if (compared++ > 0 && harm >= least_harm) continue;
    cheapest = &domain;
    least_harm = harm;
  }
  return cheapest != nullptr ? fill(cheapest) : under_limit(pod_set, offer, *nearest_in, std::move(nearest));
}

FillStatus ask_and_try(PlacementRun& run, const PodSet& pod_set, DomainQuery& query, const DomainFill& fill) {
  DomainHook& hook = *run.framework().context.hooks.domains;
  query.evicting = run.may_evict;
  const DomainOffer offer = hook.domains(query);
  if (offer.status.kind == Status::Skip) return without_limit(pod_set, fill(query.within));
  if (!offer.domains.empty()) return try_offer(run, pod_set, offer, fill);
  // New nodes and observed objects count as room. After a fault, anything may help.
  run.note(offer.status.kind == Status::Fault ? WakeOn::Anything : WakeOn::Room);
  return FillStatus::untried(
      PendingCause::Refused,
      !offer.status.ok() ? offer.status.message : concat("plugin ", hook.name(), " offers it no nodes"));
}

}  // namespace

FillStatus search_domains(PlacementRun& run, const PodSet& pod_set, const Domain* within,
                          const DomainFill& fill) {
  if (!pod_set.job.confined()) return without_limit(pod_set, fill(within));
  DomainQuery query = query_for(run.framework().context, pod_set, within);
  if (run.may_evict) {
    // Nobody is evicted from a tight domain while a wider one within the limit has room.
    run.may_evict = false;
    const bool placed = ask_and_try(run, pod_set, query, fill).ok();
    run.may_evict = true;
    if (placed) return {};
  }
  return ask_and_try(run, pod_set, query, fill);
}

}  // namespace scoria::host
