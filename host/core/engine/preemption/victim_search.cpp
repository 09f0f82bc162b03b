#include "core/engine/preemption/victim_search.hpp"

namespace scoria::host {
namespace {

/// Once some node has room to offer, how many more are searched for cheaper victims.
constexpr int patience = 16;

bool relieves(const Pod& pod, const QuotaStatus& objection, const Job& preemptor) {
  if (objection.kind == Status::Fault) return false;
  const bool same_limit = objection.full_queue != nullptr
                              ? pod.job->queue->within(*objection.full_queue)
                              : pod.job->namespace_name == preemptor.namespace_name;
  return same_limit && pod.allocation.charge[objection.short_of].positive();
}

/// How much of what the shape asks for this pod would free.
double relief(const Shape& shape, const Pod& pod) {
  double sum = 0;
  for (const auto [resource, wanted] : shape.likely_charge) {
    sum += std::min(pod.allocation.charge[resource].fraction_of(wanted), 1.0);
  }
  return sum;
}

/// The candidates by what they cost while others are being taken: once a job's surplus is used up, the rest
/// of it comes after other jobs' surplus.
class CheapestNow {
 public:
  CheapestNow(const EngineContext& context, const VictimSet& victims)
      : victims_(victims), candidates_(context, victims.scope()) {}

  /// Returns null at the end.
  Pod* next() {
    while (true) {
      if (ahead_ == nullptr) ahead_ = candidates_.next();
      const bool take_deferred =
          !deferred_.empty() && (ahead_ == nullptr || deferred_.begin()->first <= candidates_.floor());
      Pod* pod =
          take_deferred ? deferred_.extract(deferred_.begin()).mapped() : std::exchange(ahead_, nullptr);
      if (pod == nullptr) return nullptr;
      if (pod->state() != PodState::Bound) continue;
      if (take_deferred || candidates_.floor().breaks_gang) return pod;
      const Cost cost = victims_.cost_of(*pod);
      if (!cost.breaks_gang) return pod;
      deferred_.emplace(cost, pod);
    }
  }

 private:
  const VictimSet& victims_;
  Candidates candidates_;
  Pod* ahead_ = nullptr;
  std::multimap<Cost, Pod*> deferred_;
};

}  // namespace

bool VictimSearch::spend(size_t steps) {
  steps_left_ -= static_cast<int64_t>(steps);
  out_of_budget_ |= steps_left_ < 0;
  return steps_left_ >= 0;
}

bool VictimSearch::place(Pod& pod, PlacementStatus::Cause cause) {
  steps_left_ = context_.settings.eviction_budget;
  std::optional<Option> best;
  if (cause == PlacementStatus::Quota) search_anywhere(pod, best);
  if (victims_.scope().reserve_only) {
    search_emptiest_nodes(pod, best);
  } else if (placer_.domain() == nullptr) {
    Candidates candidates(context_, victims_.scope());
    search_victims_nodes(pod, candidates, best);
  } else {
    if (!local_) local_.emplace(context_, victims_.scope(), *placer_.domain());
    local_->rewind();
    search_victims_nodes(pod, *local_, best);
  }
  // The same steps succeeded once, so they must not run out now.
  steps_left_ = context_.settings.eviction_budget;
  return best && carry_out(pod, *best).placed;
}

/// If only a limit is in the way, the victims can be on any node.
void VictimSearch::search_anywhere(Pod& pod, std::optional<Option>& best) {
  if (!consider(pod, {}, best).placed) return;
  // One large victim may do for several small ones.
  CheapestNow candidates(context_, victims_);
  for (int tries = 0; tries < patience && best->cost.pods > 1; ++tries) {
    Pod* first = candidates.next();
    if (first == nullptr) return;
    consider(pod, {nullptr, {first}}, best);
  }
}

/// Goes to each node through its cheapest victim, so the search can stop as soon as no later one could do
/// better.
template <typename Source>
void VictimSearch::search_victims_nodes(Pod& pod, Source& candidates, std::optional<Option>& best) {
  std::unordered_set<const Node*> searched;
  int nodes_left = patience;
  while (Pod* candidate = candidates.next()) {
    if (best && (best->cost <= candidates.floor() || nodes_left == 0)) return;
    if (candidate->state() != PodState::Bound) continue;
    if (!spend(1)) return;
    if (!victims_.covers(*candidate)) continue;
    saw_candidates_ = true;
    Node& node = *candidate->allocation.node;
    if (!node.present || !searched.insert(&node).second) continue;
    if (best) --nodes_left;
    // Most often one victim is enough, and then it is the cheapest on its node.
    const bool alone =
        could_hold(*pod.shape, node, {&candidate, 1}) && consider(pod, {&node, {candidate}}, best).placed;
    if (!alone || best->cost > candidates.floor()) search_node(pod, node, best);
    if (best && best->cost <= candidates.floor()) return;
  }
}

void VictimSearch::search_emptiest_nodes(Pod& pod, std::optional<Option>& best) {
  if (emptiest_first_.empty()) {
    for (const NodeIndex index : context_.nodes_of(placer_.domain()))
      emptiest_first_.push_back(context_.cluster.nodes.at(index));
    std::ranges::stable_sort(emptiest_first_, {}, [](const Node* node) { return node->pods.size(); });
  }
  int nodes_left = patience;
  for (Node* node : emptiest_first_) {
    if (!spend(1) || (best && nodes_left-- == 0)) return;
    search_node(pod, *node, best);
  }
}

void VictimSearch::search_node(Pod& pod, Node& node, std::optional<Option>& best) {
  const Shape& shape = *pod.shape;
  if (!evaluator_.eviction_helps(evaluator_.verdict(shape, node.index))) return;
  std::vector<Pod*> pods = covered_pods(node);

  // Shares, guards and gangs judge victims only once these are known to be needed. A forbidden one is left
  // out, and the search goes round again.
  bool sorted_by_relief = false;
  while (could_hold(shape, node, pods)) {
    const std::optional<std::vector<Pod*>> leaving = fewest_leaving(shape, node, pods);
    if (!leaving) return;
    const auto [placed, doubtful] = consider(pod, {&node, *leaving}, best);
    if (placed && leaving->size() > 1 && !sorted_by_relief) {
      // One large victim may do for several small ones that cost as much each.
      std::ranges::stable_sort(pods, {}, [&](const Pod* victim) {
        const Cost cost = victims_.cost_of(*victim);
        return std::tuple(cost.queue, cost.priority, cost.breaks_gang, -relief(shape, *victim));
      });
      sorted_by_relief = true;
    } else if (doubtful != nullptr) {
      std::erase(pods, doubtful);  // Other pods may be allowed, or surplus, where this one was not.
    } else {
      return;
    }
  }
}

/// Returns the pods on the node that may be taken, cheapest first.
std::vector<Pod*> VictimSearch::covered_pods(const Node& node) {
  std::vector<std::pair<Cost, Pod*>> ranked;
  for (Pod* pod : node.pods) {
    if (victims_.covers(*pod)) ranked.emplace_back(victims_.cost_of(*pod), pod);
  }
  std::ranges::sort(ranked, [](const auto& a, const auto& b) {
    return a.first != b.first ? a.first < b.first : a.second->arrival > b.second->arrival;
  });
  std::vector<Pod*> pods;
  pods.reserve(ranked.size());
  for (const auto& [cost, pod] : ranked) pods.push_back(pod);
  return pods;
}

/// A quick test by sums alone, which spares most nodes a tentative eviction.
bool VictimSearch::could_hold(const Shape& shape, const Node& node, std::span<Pod* const> leaving) const {
  return std::all_of(shape.request.begin(), shape.request.end(), [&](Amount wanted) {
    if (context_.cluster.resources.may_be_unlisted(wanted.resource)) return true;
    Quantity free = node.object.allocatable[wanted.resource] - node.used[wanted.resource];
    for (const Pod* pod : leaving) free += pod->object.request[wanted.resource];
    return free >= wanted.quantity;
  });
}

/// Removes all the pods tentatively, then puts back, dearest first, each one that the shape has room beside.
std::optional<std::vector<Pod*>> VictimSearch::fewest_leaving(const Shape& shape, const Node& node,
                                                              std::span<Pod* const> pods) {
  if (!spend(2 * pods.size() + 1)) return std::nullopt;
  const Transaction::Mark start = transaction_.mark();
  for (Pod* pod : pods) transaction_.remove_tentatively(*pod);
  std::optional<std::vector<Pod*>> leaving;
  if (evaluator_.verdict(shape, node.index) == 0) leaving.emplace();
  for (size_t i = pods.size(); leaving && i-- > 0;) {
    const Transaction::Mark without = transaction_.mark();
    transaction_.put_back(start + i);
    if (evaluator_.verdict(shape, node.index) == 0) continue;
    transaction_.undo_to(without);
    leaving->insert(leaving->begin(), pods[i]);
  }
  transaction_.undo_to(start);
  return leaving;
}

VictimSearch::Outcome VictimSearch::consider(Pod& pod, Option option, std::optional<Option>& best) {
  const VictimSet::Mark start = victims_.mark();
  const Outcome outcome = carry_out(pod, option);
  if (!outcome.placed) return outcome;
  option.cost = victims_.cost_since(start);
  victims_.undo_to(start);
  if (!best || option.cost < best->cost) best = std::move(option);
  return outcome;
}

VictimSearch::Outcome VictimSearch::carry_out(Pod& pod, const Option& option) {
  const VictimSet::Mark start = victims_.mark();
  Pod* needed_in_gang = nullptr;
  spend(option.pods.size());
  for (Pod* victim : option.pods) {
    if (victim->state() == PodState::TentativelyRemoved) continue;  // It went with its gang.
    if (!victims_.take(*victim)) {
      victims_.undo_to(start);
      return {.doubtful = victim};
    }
    if (victims_.units().back().cost.breaks_gang) needed_in_gang = victim;
  }
  const bool placed = relieve_quota([&] {
    const PlacementStatus status = option.node != nullptr ? placer_.place_on(pod, *option.node, transaction_)
                                                          : placer_.place(pod, transaction_);
    if (status.ok()) return QuotaStatus();
    return status.cause == PlacementStatus::Quota ? status.quota : QuotaStatus{{Status::Fault}};
  });
  if (!placed) victims_.undo_to(start);
  return {placed, placed ? needed_in_gang : nullptr};
}

bool VictimSearch::relieve_quota(const std::function<QuotaStatus()>& attempt) {
  std::optional<CheapestNow> candidates;
  QuotaStatus objection = attempt();
  while (objection.kind == Status::No) {
    if (!candidates) candidates.emplace(context_, victims_);
    Pod* victim = candidates->next();
    if (victim == nullptr || !spend(1)) return false;
    saw_candidates_ |= victims_.covers(*victim);
    if (!relieves(*victim, objection, *victims_.scope().preemptor) || !victims_.take(*victim)) continue;

    const QuotaStatus previous = std::exchange(objection, attempt());
    // The pods that were passed over may relieve another limit.
    if (objection.short_of != previous.short_of || objection.full_queue != previous.full_queue)
      candidates.reset();
  }
  return objection.ok();
}

}  // namespace scoria::host
