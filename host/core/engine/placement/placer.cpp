#include "core/engine/placement/placer.hpp"

#include "core/model/allocation.hpp"

namespace scoria::host {
namespace {

/// How many ways to serve a pod on one node are tried, when the backend's first choice is over a limit.
constexpr uint32_t most_proposals = 16;

bool same_cards(const Allocation& a, const Allocation& b) {
  return std::ranges::equal(a.cards, b.cards, [](const CardHold& x, const CardHold& y) {
    return x.chip == y.chip && x.card == y.card && x.tenant.partitions == y.tenant.partitions;
  });
}

template <typename Ask>
QuotaStatus first_objection(const Hooks& hooks, const Ask& ask) {
  for (const auto& quota : hooks.quotas) {
    QuotaStatus verdict = ask(*quota);
    if (!verdict.ok()) return verdict;
  }
  return {};
}

/// The nodes that the pod has tried follow the others, and the one that it tried last comes last.
std::vector<Node*> untried_first(const Pod& pod, std::vector<Node*> nodes) {
  for (const std::string& name : pod.tried_nodes) {
    const auto tried = std::ranges::find(nodes, name, &Node::name);
    if (tried != nodes.end()) std::rotate(tried, std::next(tried), nodes.end());
  }
  return nodes;
}

}  // namespace

Placer::Scope::Scope(Placer& placer, const Domain* domain) : placer_(placer) {
  const bool everywhere =
      domain == nullptr || domain->nodes.size() == placer.context_.cluster.nodes.present_count();
  placer.scope_ = everywhere ? nullptr : domain;
}

QuotaStatus Placer::charge(const Pod& pod, Amounts amounts, bool wants_message) const {
  if (ignores_quota) return {};
  QuotaStatus status = first_objection(
      context_.hooks, [&](QuotaHook& quota) { return quota.charge(pod, amounts, wants_message); });
  return status.ok() ? context_.lending.check_loan(pod, amounts, wants_message) : std::move(status);
}

QuotaStatus Placer::admit(const Job& job, bool wants_message) const {
  if (job.unmet.empty() || !context_.settings.actions.enqueue) return {};
  return first_objection(context_.hooks,
                         [&](QuotaHook& quota) { return quota.admit(job, job.unmet, wants_message); });
}

SchedulingStatus Placer::check_placeable(Pod& pod) {
  const Shape& shape = *shapes_.of(pod);
  if (!shape.status.ok()) return shape.status;
  if (pod.grouping_fault) return SchedulingStatus(pod.grouping_fault);
  const bool best_effort = shape.request.raw()->count == 1;
  const Actions& actions = context_.settings.actions;
  if (best_effort && !actions.backfill)
    return must_wait(PendingCause::Refused, "the pod requests nothing, and the backfill action is off");
  if (!best_effort && !actions.allocate)
    return must_wait(PendingCause::Refused, "the allocate action is off");
  return {};
}

PlacementStatus Placer::place(Pod& pod, Transaction& transaction) {
  if (const SchedulingStatus placeable = check_placeable(pod); !placeable.ok())
    return {{Status::No}, PlacementStatus::Hopeless, placeable.pending_reason};
  PlacementStatus status;
  if (!take_best_node(pod, transaction, status)) status.kind = Status::No;
  return status;
}

bool Placer::take_best_node(Pod& pod, Transaction& transaction, PlacementStatus& status) {
  if (!within_quota(pod, pod.shape->least_charge, status)) return false;
  const auto take = [&](Node* node) {
    if (!keeps_limits(pod, *node)) return false;
    std::optional<Allocation> allocation = choose_cards(pod, *node, nullptr, status);
    if (allocation && on_choice) on_choice(pod);
    if (allocation) transaction.set(pod, std::move(*allocation));
    return allocation.has_value();
  };
  if (!pod.tried_nodes.empty())
    return std::ranges::any_of(untried_first(pod, search_.ranked(pod.shape, domain())), take);
  Node* best = search_.best(pod.shape, domain());
  if (best == nullptr) return false;
  // The charge depends on the cards, so a worse node may be within a limit that the best is not.
  return take(best) || std::ranges::any_of(search_.ranked(pod.shape, domain()), take);
}

PlacementStatus Placer::place_on(Pod& pod, Node& node, Transaction& transaction,
                                 const Allocation* preferred) {
  PlacementStatus status;
  std::optional<Allocation> allocation =
      allows(pod, node, status) ? choose_cards(pod, node, preferred, status) : std::nullopt;
  if (allocation) transaction.set(pod, std::move(*allocation));
  status.kind = allocation ? Status::Yes : Status::No;
  return status;
}

std::vector<Allocation> Placer::ways_on(Pod& pod, Node& node) {
  std::vector<Allocation> ways;
  PlacementStatus status;
  if (!allows(pod, node, status) || !gather_proposals(pod, node, most_proposals, status)) return ways;
  for (size_t choice = 0; choice < count_choices(); ++choice) {
    if (std::optional<Allocation> way = try_proposals(pod, node, choice, status))
      ways.push_back(std::move(*way));
  }
  return ways;
}

bool Placer::allows(Pod& pod, const Node& node, PlacementStatus& status) {
  return check_placeable(pod).ok() && evaluator_.verdict(*pod.shape, node.index) == 0 &&
         keeps_limits(pod, node) && within_quota(pod, pod.shape->least_charge, status);
}

size_t Placer::count_choices() const {
  constexpr size_t most = size_t{most_proposals} * most_proposals;
  size_t choices = 1;
  for (const std::vector<Proposal>& proposals : proposals_)
    choices = std::min(choices * std::max<size_t>(proposals.size(), 1), most);
  return choices;
}

bool Placer::keeps_limits(const Pod& pod, const Node& node) const {
  if (scope_) return domain() == nullptr || std::ranges::binary_search(domain()->nodes, node.index);
  if (!pod.job->confined()) return true;
  const Domain only{{node.index}};
  const auto offered_to = [&](uint32_t subgroup) {
    const DomainOffer offer = context_.hooks.domains->domains({*pod.job, subgroup, &only});
    return offer.status.kind == Status::Skip || !offer.domains.empty();
  };
  return offered_to(no_subgroup) && (pod.subgroup == no_subgroup || offered_to(pod.subgroup));
}

bool Placer::within_quota(const Pod& pod, Amounts amounts, PlacementStatus& status) const {
  QuotaStatus verdict = charge(pod, amounts);
  if (verdict.ok()) return true;
  status.cause = PlacementStatus::Quota;
  status.quota = std::move(verdict);
  status.charge = amounts;
  return false;
}

std::optional<Allocation> Placer::choose_cards(Pod& pod, Node& node, const Allocation* preferred,
                                               PlacementStatus& status) {
  if (preferred == nullptr) {
    if (!gather_proposals(pod, node, 1, status)) return std::nullopt;
    if (std::optional<Allocation> first = try_proposals(pod, node, 0, status)) return first;
  }
  if (!gather_proposals(pod, node, most_proposals, status)) return std::nullopt;
  std::optional<Allocation> fallback;
  for (size_t choice = 0; choice < count_choices(); ++choice) {
    std::optional<Allocation> allocation = try_proposals(pod, node, choice, status);
    if (allocation && (preferred == nullptr || same_cards(*allocation, *preferred))) return allocation;
    if (!fallback) fallback = std::move(allocation);
  }
  return fallback;
}

bool Placer::gather_proposals(const Pod& pod, const Node& node, uint32_t limit, PlacementStatus& status) {
  const std::vector<Shape::ChipUse>& chips = pod.shape->chips;
  proposals_.resize(chips.size());
  for (size_t i = 0; i < chips.size(); ++i) {
    const Inventory& inventory = *node.inventory(chips[i].chip);
    if (inventory.plain()) {
      proposals_[i].clear();
      continue;
    }
    Status verdict = evaluator_.ranker().propose(pod, chips[i], inventory, limit, proposals_[i]);
    if (verdict.ok() && !proposals_[i].empty()) continue;
    if (verdict.ok()) {
      verdict = context_.hooks.chips[chips[i].chip]->blame_proposal(
          concat("it accepted node ", node.name, " but proposed no cards"));
    }
    status.cause = PlacementStatus::Hopeless;
    status.pending_reason = make_pending_reason(PendingCause::Refused, std::move(verdict.message));
    return false;
  }
  return true;
}

/// `choice` picks one proposal of each chip, as the digits of a number.
std::optional<Allocation> Placer::try_proposals(Pod& pod, Node& node, size_t choice,
                                                PlacementStatus& status) {
  const Shape& shape = *pod.shape;
  std::vector<Grant> grants;
  for (size_t i = 0; i < proposals_.size(); ++i) {
    if (proposals_[i].empty()) continue;
    for (const scoria_grant& part : proposals_[i][choice % proposals_[i].size()])
      grants.push_back({shape.chips[i].chip, part});
    choice /= proposals_[i].size();
  }
  Allocation allocation =
      make_allocation(context_.cluster, pod, PodState::Binding, node, std::move(grants),
                      shape.supplied ? supplied_request(context_.hooks, pod, &node) : nullptr);
  if (const std::optional<ChipIndex> chip = overcommitted_chip(pod, allocation)) {
    const std::string cause = concat("it proposed more than a card of node ", node.name, " has free");
    status.cause = PlacementStatus::Hopeless;
    status.pending_reason = make_pending_reason(PendingCause::Refused,
                                                context_.hooks.chips[*chip]->blame_proposal(cause).message);
    return std::nullopt;
  }
  if (allocation.charge != shape.least_charge && !within_quota(pod, allocation.charge, status))
    return std::nullopt;
  return allocation;
}

SharedPendingReason Placer::explain(Pod& pod, const PlacementStatus& failure) {
  if (failure.cause == PlacementStatus::Hopeless) return failure.pending_reason;
  if (failure.cause == PlacementStatus::Nodes) return search_.summary(pod.shape, domain());
  QuotaStatus verdict = charge(pod, failure.charge, true);
  return make_pending_reason(PendingCause::Quota, std::move(verdict.message), verdict.more_nodes_help);
}

}  // namespace scoria::host
