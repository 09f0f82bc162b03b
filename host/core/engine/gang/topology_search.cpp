#include "core/engine/gang/topology_search.hpp"

#include <numeric>

namespace scoria::host {
namespace {

/// How many domains in which eviction would make room are compared.
constexpr int most_domains_compared = 8;

/// Of each resource, the sum of the smallest requests among as many pods as must be placed.
Resources least_request(const Party& party) {
  Resources named;
  for (const Pod* pod : party.pods) named.raise_to(pod->object.request);
  Resources least;
  std::vector<Quantity> requests;
  for (const Amount amount : named) {
    requests.clear();
    for (const Pod* pod : party.pods) requests.push_back(pod->object.request[amount.resource]);
    const auto end = requests.begin() + std::min<ptrdiff_t>(party.count, std::ssize(requests));
    std::ranges::nth_element(requests, end);
    least.add(amount.resource, std::accumulate(requests.begin(), end, Quantity()));
  }
  return least;
}

DomainQuery query_for(const Context& context, const Party& party, const Domain* within) {
  DomainQuery query{party.job, party.subgroup, within, false, least_request(party)};
  if (party.subgroup == no_subgroup) {
    query.all = party.job.wanted.sums();
  } else {
    for (const Pod* pod : party.pods) query.all.add(pod->object.request);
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
  std::string subject;  ///< Empty for pods that only join others.
  int32_t room = 0;
};

Headcount headcount(const Party& party, int32_t placed) {
  const Job& job = party.job;
  if (party.until_whole) {
    const int32_t room = job.view.started + placed;
    return {concat("gang of ", std::max(job.min_member, room + 1)), room};
  }
  if (job.lack_of(party.subgroup) == 0) return {};
  const scoria_subgroup& subgroup = job.subgroups[party.subgroup];
  return {concat("subgroup ", subgroup.name, " of ", subgroup.started + party.count),
          subgroup.started + placed};
}

FillResult without_limit(const Party& party, FillResult shortfall) {
  if (!shortfall || !shortfall->tried) return shortfall;
  const auto [subject, room] = headcount(party, shortfall->placed);
  if (subject.empty()) return shortfall;
  shortfall->wait =
      reworded(*shortfall->wait, concat(subject, " has room for ", room, ": ", shortfall->wait->message));
  return shortfall;
}

FillResult under_limit(const Party& party, const DomainOffer& offer, const Domain& best,
                       Shortfall shortfall) {
  if (offer.limit.empty() || shortfall.wait->kind != WaitKind::Nodes)
    return without_limit(party, std::move(shortfall));
  const auto [subject, room] = headcount(party, shortfall.placed);
  const std::string nearest = subject.empty()
                                  ? concat(": in ", best.name, ", ")
                                  : concat(" for ", party.until_whole ? "the " : "", subject, ": the best, ",
                                           best.name, ", has room for ", room, ": ");
  shortfall.wait =
      reworded(*shortfall.wait, concat("no ", offer.limit, " has room", nearest, shortfall.wait->message,
                                       offer.remark.empty() ? "" : "; ", offer.remark));
  return shortfall;
}

FillResult try_offer(Trial& trial, const Party& party, const DomainOffer& offer, const DomainFill& fill) {
  const Transaction::Mark start = trial.mark();
  FillResult nearest;
  const Domain* nearest_in = nullptr;
  const Domain* cheapest = nullptr;
  Cost least_cost;
  int compared = 0;
  for (const Domain& domain : offer.domains) {
    if (cheapest != nullptr && (domain.tier != cheapest->tier || compared == most_domains_compared)) break;
    if (FillResult shortfall = fill(&domain)) {
      // Without a limit, what counts is why the last and widest did not do.
      if (nearest && !offer.limit.empty() &&
          std::pair(shortfall->placed, domain.tier) <= std::pair(nearest->placed, nearest_in->tier))
        continue;
      nearest = std::move(shortfall);
      nearest_in = &domain;
      continue;
    }
    const Cost cost = trial.cost_since(start);
    if (cost.pods == 0) return std::nullopt;
    trial.undo_to(start);
    if (compared++ > 0 && cost >= least_cost) continue;
    cheapest = &domain;
    least_cost = cost;
  }
  return cheapest != nullptr ? fill(cheapest) : under_limit(party, offer, *nearest_in, std::move(*nearest));
}

FillResult ask_and_try(Trial& trial, const Party& party, DomainQuery& query, const DomainFill& fill) {
  DomainHook& hook = *trial.tools().context.hooks.domains;
  query.evicting = trial.may_evict;
  const DomainOffer offer = hook.domains(query);
  if (offer.answer.kind == Answer::Skip) return without_limit(party, fill(query.within));
  if (!offer.domains.empty()) return try_offer(trial, party, offer, fill);
  // New nodes and observed objects count as room. After a fault, anything may help.
  trial.note(offer.answer.kind == Answer::Fault ? Cure::Anything : Cure::Room);
  return Shortfall{
      .wait = make_wait(WaitKind::Refused, offer.answer.objects()
                                               ? offer.answer.message
                                               : concat("plugin ", hook.name(), " offers it no nodes")),
      .tried = false};
}

}  // namespace

FillResult search_domains(Trial& trial, const Party& party, const Domain* within, const DomainFill& fill) {
  if (!party.job.confined()) return without_limit(party, fill(within));
  DomainQuery query = query_for(trial.tools().context, party, within);
  if (trial.may_evict) {
    // Nobody is evicted from a tight domain while a wider one within the limit has room.
    trial.may_evict = false;
    const bool placed = !ask_and_try(trial, party, query, fill);
    trial.may_evict = true;
    if (placed) return std::nullopt;
  }
  return ask_and_try(trial, party, query, fill);
}

}  // namespace scoria::host
