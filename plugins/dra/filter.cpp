#include "filter.hpp"

#include "preferences.hpp"

namespace scoria::dra {
namespace {

/// The steps of one pass over the nodes. Each node has enough of its own for a search that seldom goes back,
/// so a larger cluster refuses no ordinary pod. Longer searches draw on one reserve.
class StepBudget {
 public:
  int allowed() const { return std::min(most_steps, own_steps + reserve_); }
  void spend(int steps) { reserve_ -= std::clamp(steps, own_steps, allowed()) - own_steps; }

 private:
  static constexpr int own_steps = 4'000;

  int reserve_ = 2'000'000;
};

/// Whether a new search would go as the remembered one did, so that remembering changes no decision.
bool would_repeat(const Stock& stock, int allowed) {
  return allowed == stock.allowed_steps || stock.steps <= std::min(allowed, stock.allowed_steps);
}

}  // namespace

void Filter::run(const Claimant& pod, std::span<const uint32_t> nodes, std::span<Reason> reasons) {
  const Needs needs(world_, pod);
  std::optional<Miss> problem = needs.problem();
  if (!problem) problem = judge_in_place(needs, nodes, reasons);
  // Like kube-scheduler, it gives up an allocation only when the pod can go nowhere with it.
  if (!problem && needs.any_movable() && std::ranges::count(reasons, 0) == 0) {
    problem = judge_moving(needs, nodes, reasons);
    // Whatever lets the pod stay with its allocation cures this too.
    if (problem) problem->cures = any_cure;
  }
  if (problem) std::ranges::fill(reasons, code_of(*problem));
}

void Filter::check_node_costs(const Claimant& pod, const NodeCosts& costs, Amounts request,
                              std::span<const uint32_t> nodes, std::span<Reason> reasons) {
  if (!world_.inventory.has_node_costs()) return;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = world_.host.node(nodes[i]);
    if (reasons[i] == 0) reasons[i] = costs.refusal(pod, request, holdings_on(world_, pod, node, true), node);
  }
}

void Filter::run_plain(const Demand& demand, std::span<const uint32_t> nodes, std::span<Reason> reasons) {
  // A pod can be explained between a change and the signing that it calls for.
  const auto outdated = [this] { return world_.host.reason("on which its claims are to be judged again"); };
  const auto lacks_class = [this](const Claim* claim) {
    return !problem_of_allocating(*claim, world_.classes).empty();
  };
  if (std::ranges::any_of(demand.claims, lacks_class)) {
    std::ranges::fill(reasons, outdated());
    return;
  }
  const uint64_t number = number_of(demand);
  for (size_t i = 0; i < nodes.size(); ++i) {
    Stock& stock = world_.inventory.stock_of(world_.host.node(nodes[i]));
    reasons[i] = judge_stock(demand, number, stock, most_steps) ? outdated() : stock.verdict;
  }
}

void Filter::score(const Claimant& pod, std::span<const uint32_t> nodes, std::span<int32_t> scores) {
  std::ranges::fill(scores, 0);
  const Needs needs(world_, pod);
  if (needs.problem()) return;
  const std::variant<Demand, Miss> asked = needs.demand();
  const Demand* in_place = std::get_if<Demand>(&asked);
  if (in_place == nullptr || (most_fallbacks(*in_place) == 0 && !needs.any_movable())) return;
  const uint64_t number = number_of(*in_place);
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = world_.host.node(nodes[i]);
    if (needs.reached_by(node, false)) {
      scores[i] = score_on(node, *in_place, number);
    } else if (const auto moving = needs.demand(&node); std::holds_alternative<Demand>(moving)) {
      scores[i] = score_on(node, std::get<Demand>(moving), 0);
    }
  }
}

int32_t Filter::score_on(const Node& node, const Demand& demand, uint64_t number) {
  const int most = most_fallbacks(demand);
  if (most == 0) return 0;
  const Stock& stock = world_.inventory.stock_of(node);
  if (number != 0 && stock.judged_demand == number && stock.verdict == 0)
    return to_score(preference_for(stock.fallbacks, most));
  // The reserve would make this score depend on other nodes, and the filter has kept this search within it.
  const auto found = allocate(demand, world_.classes, stock, most_steps).result;
  const auto* picks = std::get_if<std::vector<Pick>>(&found);
  return picks != nullptr ? to_score(preference_for(fallbacks_of(demand, *picks), most)) : 0;
}

std::optional<Miss> Filter::judge_stock(const Demand& demand, uint64_t number, Stock& stock,
                                        int allowed_steps) {
  if (stock.judged_demand == number && would_repeat(stock, allowed_steps)) return std::nullopt;
  const auto [found, steps] = allocate(demand, world_.classes, stock, allowed_steps);
  const Miss* miss = std::get_if<Miss>(&found);
  if (miss != nullptr && miss->scope == Miss::WholePod) return *miss;
  stock.verdict = miss != nullptr ? code_of(*miss) : Reason{0};
  stock.fallbacks = miss != nullptr ? 0 : fallbacks_of(demand, std::get<std::vector<Pick>>(found));
  stock.judged_demand = number;
  stock.steps = steps;
  stock.allowed_steps = allowed_steps;
  return std::nullopt;
}

std::optional<Miss> Filter::judge_in_place(const Needs& needs, std::span<const uint32_t> nodes,
                                           std::span<Reason> reasons) {
  const std::variant<Demand, Miss> asked = needs.demand();
  if (const Miss* miss = std::get_if<Miss>(&asked)) return *miss;
  const auto& demand = std::get<Demand>(asked);
  const uint64_t number = number_of(demand);
  const Reason unreached = world_.host.reason(out_of_reach, any_cure);

  StepBudget budget;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = world_.host.node(nodes[i]);
    if (!needs.reached_by(node, false)) {
      reasons[i] = unreached;
      continue;
    }
    Stock& stock = world_.inventory.stock_of(node);
    if (std::optional<Miss> miss = judge_stock(demand, number, stock, budget.allowed())) return miss;
    budget.spend(stock.steps);
    reasons[i] = stock.verdict;
  }
  return std::nullopt;
}

std::optional<Miss> Filter::judge_moving(const Needs& needs, std::span<const uint32_t> nodes,
                                         std::span<Reason> reasons) {
  StepBudget budget;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = world_.host.node(nodes[i]);
    if (!needs.reached_by(node, true)) continue;
    const std::variant<Demand, Miss> asked = needs.demand(&node);
    if (const Miss* miss = std::get_if<Miss>(&asked)) return *miss;
    const auto [found, steps] =
        allocate(std::get<Demand>(asked), world_.classes, world_.inventory.stock_of(node), budget.allowed());
    budget.spend(steps);
    const Miss* miss = std::get_if<Miss>(&found);
    if (miss != nullptr && miss->scope == Miss::WholePod) return *miss;
    reasons[i] = miss != nullptr ? code_of(*miss) : Reason{0};
  }
  return std::nullopt;
}

/// Pods from one template follow each other, and then only the nodes that changed are searched again.
uint64_t Filter::number_of(const Demand& demand) {
  std::string spelling = "demand";
  for (const Claim* claim : demand.claims) spelling += claim->spelling;
  for (const auto& [name, left] : demand.quota_left) spelling += concat(" ", name, "=", left);
  if (spelling != last_demand_) ++demands_;
  last_demand_ = std::move(spelling);
  return demands_;
}

Reason Filter::code_of(const Miss& miss) const {
  constexpr size_t longest = 400;
  const Host host = world_.host;
  const uint32_t flags = miss.cures | (miss.eviction_helps ? uint32_t{SCORIA_REASON_EVICTION_HELPS} : 0);
  if (miss.scope == Miss::ThisNode) return host.reason(miss.words, flags);
  // These are kept in the stocks, and name only features and device classes that exist.
  if (miss.scope == Miss::AnyNode) return host.pod_reason(miss.words, flags);
  return host.passing_reason(
      miss.words.size() <= longest ? miss.words : "ruled out by one of its resource claims", miss.cures);
}

}  // namespace scoria::dra
