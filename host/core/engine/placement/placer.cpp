#include "core/engine/placement/placer.hpp"

#include "core/engine/placement/model_choice.hpp"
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

void propose_each_model(const Hooks& hooks, const Pod& pod, const Shape::ChipUse& use, const Node& node,
                        std::vector<Proposal>& proposals) {
  for (const auto& part : split_by_model(node, *node.inventory(use.chip))) {
    std::vector<Proposal> more;
    if (hooks.chips[use.chip]->propose(pod, use.prepared.get(), *part, 1, more).ok())
      std::ranges::move(more, std::back_inserter(proposals));
  }
}

}  // namespace

Placer::Scope::Scope(Placer& placer, const Domain* domain) : placer_(placer) {
  const bool everywhere =
      domain == nullptr || domain->nodes.size() == placer.context_.cluster.nodes.present_count();
  placer.scope_ = everywhere ? nullptr : domain;
}

QuotaStatus Placer::charge(const Pod& pod, Amounts amounts, bool wants_message,
                           const Allocation* placement) const {
  if (ignores_quota) return {};
  QuotaStatus status = first_objection(
      context_.hooks, [&](QuotaHook& quota) { return quota.charge(pod, amounts, wants_message, placement); });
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
  if (guard != nullptr) guard->begin_pod();
  PlacementStatus status;
  if (!take_best_node(pod, transaction, status)) status.kind = Status::No;
  return status;
}

bool Placer::take_best_node(Pod& pod, Transaction& transaction, PlacementStatus& status) {
  if (!within_quota(pod, pod.shape->least_charge, status)) return false;
  const ResourceTable& resources = context_.cluster.resources;
  const OwnModels own(resources, pod);
  std::vector<const Node*> over_model_limit;
  const auto take_if = [&](Node* node, bool must_be_own) {
    const auto is_alike = [node](const Node* other) { return has_same_model(*node, *other); };
    if (std::ranges::any_of(over_model_limit, is_alike) || !keeps_limits(pod, *node)) return false;
    PlacementStatus here;
    std::optional<Allocation> allocation = choose_cards(pod, *node, nullptr, here);
    if (!allocation && resources.role(here.quota.short_of) == ResourceRole::Model && is_alike(node))
      over_model_limit.push_back(node);
    if (here.cause != PlacementStatus::Nodes) status = std::move(here);
    if (!allocation || (must_be_own && !own.cover(*allocation))) return false;
    if (on_choice) on_choice(pod);
    transaction.set(pod, std::move(*allocation));
    return true;
  };
  const auto take = [&](Node* node) { return take_if(node, false); };
  const auto take_own = [&](Node* node) { return own.are_on(*node) && take_if(node, true); };
  Node* best = search_.best(pod.shape, domain());
  if (best == nullptr) return false;
  if (pod.tried_nodes.empty() && (own.any() ? take_own(best) : take(best))) return true;
  // The charge depends on the cards, so a worse node may be within a limit or a share that the best is not.
  const std::vector<Node*> nodes = in_order_of_trial(pod);
  return (own.any() && std::ranges::any_of(nodes, take_own)) || std::ranges::any_of(nodes, take);
}

std::vector<Node*> Placer::in_order_of_trial(const Pod& pod) {
  return untried_first(pod, search_.ranked(pod.shape, domain()));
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
  if (guard != nullptr && !guard->allows_node(pod, node)) return false;
  if (scope_) return domain() == nullptr || std::ranges::binary_search(domain()->nodes, node.index);
  if (!pod.job->confined()) return true;
  const Domain only{{node.index}};
  const auto offered_to = [&](uint32_t subgroup) {
    const DomainOffer offer = context_.hooks.domains->domains({*pod.job, subgroup, &only});
    return offer.status.kind == Status::Skip || !offer.domains.empty();
  };
  return offered_to(no_subgroup) && (pod.subgroup == no_subgroup || offered_to(pod.subgroup));
}

bool Placer::within_quota(const Pod& pod, Amounts amounts, PlacementStatus& status,
                          const Allocation* placement) const {
  QuotaStatus verdict = charge(pod, amounts, false, placement);
  if (verdict.ok()) return true;
  status.cause = PlacementStatus::Quota;
  status.quota = std::move(verdict);
  status.charge = amounts;
  status.placement = placement != nullptr ? std::optional(*placement) : std::nullopt;
  return false;
}

std::optional<Allocation> Placer::choose_cards(Pod& pod, Node& node, const Allocation* preferred,
                                               PlacementStatus& status) {
  std::optional<OwnModels> own;
  if (node.accelerators.size() > 1) own.emplace(context_.cluster.resources, pod);
  const auto is_wanted = [&](const Allocation& allocation) {
    if (preferred != nullptr) return same_cards(allocation, *preferred);
    return !own || !own->any() || own->cover(allocation);
  };
  std::optional<Allocation> fallback;
  if (preferred == nullptr) {
    if (!gather_proposals(pod, node, 1, status)) return std::nullopt;
    fallback = try_proposals(pod, node, 0, status);
    if (fallback && is_wanted(*fallback)) return fallback;
  }
  if (!gather_proposals(pod, node, most_proposals, status)) return fallback;
  for (size_t choice = 0; choice < count_choices(); ++choice) {
    std::optional<Allocation> allocation = try_proposals(pod, node, choice, status);
    if (allocation && is_wanted(*allocation)) return allocation;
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
    if (verdict.ok() && !proposals_[i].empty()) {
      if (limit > 1 && !context_.cluster.resources.models().empty())
        propose_each_model(context_.hooks, pod, chips[i], node, proposals_[i]);
      continue;
    }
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
  const Allocation* placement = context_.hooks.quota_wants_placement ? &allocation : nullptr;
  if ((placement != nullptr || allocation.charge != shape.least_charge) &&
      !within_quota(pod, allocation.charge, status, placement))
    return std::nullopt;
  if (guard != nullptr && !guard->allows_cards(pod, allocation)) return std::nullopt;
  return allocation;
}

SharedPendingReason Placer::explain(Pod& pod, const PlacementStatus& failure) {
  if (failure.cause == PlacementStatus::Hopeless) return failure.pending_reason;
  if (failure.cause == PlacementStatus::Nodes) {
    SharedPendingReason summary = search_.summary(pod.shape, domain());
    const std::string refusals = guard != nullptr ? guard->refusals() : "";
    if (refusals.empty()) return summary;
    PendingReason fuller = *summary;
    fuller.message += concat(fuller.message.find(':') == std::string::npos ? ": " : ", ", refusals);
    return std::make_shared<const PendingReason>(std::move(fuller));
  }
  QuotaStatus verdict = charge(pod, failure.charge, true, failure.placement ? &*failure.placement : nullptr);
  return make_pending_reason(PendingCause::Quota, std::move(verdict.message), verdict.more_nodes_help);
}

}  // namespace scoria::host
