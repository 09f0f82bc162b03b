#include "core/engine/placement/placer.hpp"

#include "core/model/allocation.hpp"

namespace scoria::host {
namespace {

/// How many ways to serve a pod on one node are tried, when the backend's first choice is over a limit.
constexpr uint32_t most_proposals = 16;

bool same_cards(const Holding& a, const Holding& b) {
  return std::ranges::equal(a.cards, b.cards, [](const CardHold& x, const CardHold& y) {
    return x.chip == y.chip && x.card == y.card && x.tenant.partitions == y.tenant.partitions;
  });
}

template <typename Ask>
QuotaAnswer first_objection(const Hooks& hooks, const Ask& ask) {
  for (const auto& quota : hooks.quotas) {
    QuotaAnswer answer = ask(*quota);
    if (answer.objects()) return answer;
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

QuotaAnswer Placer::charge(const Pod& pod, Amounts amounts, bool wants_message) const {
  if (ignores_quota) return {};
  return first_objection(context_.hooks,
                         [&](QuotaHook& quota) { return quota.charge(pod, amounts, wants_message); });
}

QuotaAnswer Placer::admit(const Job& job, bool wants_message) const {
  if (job.unmet.empty() || !context_.settings.actions.enqueue) return {};
  return first_objection(context_.hooks,
                         [&](QuotaHook& quota) { return quota.admit(job, job.unmet, wants_message); });
}

SharedWait Placer::refusal_of(Pod& pod) {
  const Shape& shape = *shapes_.of(pod);
  if (shape.refusal) return shape.refusal;
  if (pod.grouping_fault) return pod.grouping_fault;
  const bool best_effort = shape.request.raw()->count == 1;
  const Actions& actions = context_.settings.actions;
  if (best_effort && !actions.backfill)
    return make_wait(WaitKind::Refused, "the pod requests nothing, and the backfill action is off");
  if (!best_effort && !actions.allocate) return make_wait(WaitKind::Refused, "the allocate action is off");
  return nullptr;
}

bool Placer::place(Pod& pod, Transaction& transaction) {
  miss_.wait = refusal_of(pod);
  miss_.kind = miss_.wait ? Miss::Hopeless : Miss::Nodes;
  if (miss_.wait || !within_quota(pod, pod.shape->least_charge)) return false;

  const auto take = [&](Node* node) {
    if (!keeps_limits(pod, *node)) return false;
    std::optional<Holding> holding = choose_cards(pod, *node, nullptr);
    if (holding && on_choice) on_choice(pod);
    if (holding) transaction.set(pod, std::move(*holding));
    return holding.has_value();
  };
  if (!pod.tried_nodes.empty())
    return std::ranges::any_of(untried_first(pod, search_.ranked(pod.shape, domain())), take);
  Node* best = search_.best(pod.shape, domain());
  if (best == nullptr) return false;
  // The charge depends on the cards, so a worse node may be within a limit that the best is not.
  return take(best) || std::ranges::any_of(search_.ranked(pod.shape, domain()), take);
}

bool Placer::place_on(Pod& pod, Node& node, Transaction& transaction, const Holding* preferred) {
  miss_.kind = Miss::Nodes;
  if (refusal_of(pod) || assessor_.verdict(*pod.shape, node.index) != 0) return false;
  if (!keeps_limits(pod, node) || !within_quota(pod, pod.shape->least_charge)) return false;
  std::optional<Holding> holding = choose_cards(pod, node, preferred);
  if (holding) transaction.set(pod, std::move(*holding));
  return holding.has_value();
}

bool Placer::keeps_limits(const Pod& pod, const Node& node) const {
  if (scope_) return domain() == nullptr || std::ranges::binary_search(domain()->nodes, node.index);
  if (!pod.job->confined()) return true;
  const Domain only{{node.index}};
  const auto offered_to = [&](uint32_t subgroup) {
    const DomainOffer offer = context_.hooks.domains->domains({*pod.job, subgroup, &only});
    return offer.answer.kind == Answer::Skip || !offer.domains.empty();
  };
  return offered_to(no_subgroup) && (pod.subgroup == no_subgroup || offered_to(pod.subgroup));
}

bool Placer::within_quota(const Pod& pod, Amounts amounts) {
  QuotaAnswer answer = charge(pod, amounts);
  if (!answer.objects()) return true;
  miss_.kind = Miss::Quota;
  miss_.quota = std::move(answer);
  miss_.charge = amounts;
  return false;
}

std::optional<Holding> Placer::choose_cards(Pod& pod, Node& node, const Holding* preferred) {
  if (preferred == nullptr) {
    if (!gather_proposals(pod, node, 1)) return std::nullopt;
    if (std::optional<Holding> first = try_proposals(pod, node, 0)) return first;
  }
  if (!gather_proposals(pod, node, most_proposals)) return std::nullopt;
  size_t choices = 1;
  for (const std::vector<Proposal>& proposals : proposals_) choices *= std::max<size_t>(proposals.size(), 1);

  std::optional<Holding> fallback;
  for (size_t choice = 0; choice < std::min<size_t>(choices, size_t{most_proposals} * most_proposals);
       ++choice) {
    std::optional<Holding> holding = try_proposals(pod, node, choice);
    if (holding && (preferred == nullptr || same_cards(*holding, *preferred))) return holding;
    if (!fallback) fallback = std::move(holding);
  }
  return fallback;
}

bool Placer::gather_proposals(const Pod& pod, const Node& node, uint32_t limit) {
  const std::vector<Shape::ChipUse>& chips = pod.shape->chips;
  proposals_.resize(chips.size());
  for (size_t i = 0; i < chips.size(); ++i) {
    const Inventory& inventory = *node.inventory(chips[i].chip);
    if (inventory.plain()) {
      proposals_[i].clear();
      continue;
    }
    Answer answer = assessor_.ranker().propose(pod, chips[i], inventory, limit, proposals_[i]);
    if (!answer.objects() && !proposals_[i].empty()) continue;
    if (!answer.objects()) {
      answer = context_.hooks.chips[chips[i].chip]->blame_proposal(
          concat("it accepted node ", node.name, " but proposed no cards"));
    }
    miss_.kind = Miss::Hopeless;
    miss_.wait = make_wait(WaitKind::Refused, std::move(answer.message));
    return false;
  }
  return true;
}

/// `choice` picks one proposal of each chip, as the digits of a number.
std::optional<Holding> Placer::try_proposals(Pod& pod, Node& node, size_t choice) {
  const Shape& shape = *pod.shape;
  std::vector<Grant> grants;
  for (size_t i = 0; i < proposals_.size(); ++i) {
    if (proposals_[i].empty()) continue;
    for (const scoria_grant& part : proposals_[i][choice % proposals_[i].size()])
      grants.push_back({shape.chips[i].chip, part});
    choice /= proposals_[i].size();
  }
  Holding holding = make_holding(context_.cluster, pod, PodState::Binding, node, std::move(grants));
  if (const std::optional<ChipIndex> chip = overcommitted_chip(pod, holding)) {
    const std::string cause = concat("it proposed more than a card of node ", node.name, " has free");
    miss_.kind = Miss::Hopeless;
    miss_.wait = make_wait(WaitKind::Refused, context_.hooks.chips[*chip]->blame_proposal(cause).message);
    return std::nullopt;
  }
  if (holding.charge != shape.least_charge && !within_quota(pod, holding.charge)) return std::nullopt;
  return holding;
}

SharedWait Placer::explain_miss(Pod& pod) {
  if (miss_.kind == Miss::Hopeless) return miss_.wait;
  if (miss_.kind == Miss::Nodes) return search_.summary(pod.shape, domain());
  QuotaAnswer answer = charge(pod, miss_.charge, true);
  return make_wait(WaitKind::Quota, std::move(answer.message), answer.more_nodes_help);
}

}  // namespace scoria::host
