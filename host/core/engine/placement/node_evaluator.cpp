#include "core/engine/placement/node_evaluator.hpp"

#include "core/engine/placement/idle_twins.hpp"

namespace scoria::host {
namespace {

/// Shortages are coded by their place in the shape's request, so that pods' own names stay out of the table.
constexpr Reason first_shortage = ReasonTable::limit;
constexpr size_t shortage_codes = NodeEvaluator::no_node - first_shortage;

/// It puts a policy above racks and other mild scores, and below what the default configuration gives a pod's
/// preferences.
constexpr int32_t weight_of_stated_policy = 100;

}  // namespace

NodeEvaluator::NodeEvaluator(EngineContext& context)
    : context_(context), checked_inventories_(context.cluster.chips.size()) {
  ReasonTable& reasons = context.cluster.reasons;
  for (const Chip& chip : context.cluster.chips) {
    const std::string& resource = context.cluster.resources.name(chip.count);
    chip_reasons_.push_back(
        {reasons.code(concat("without ", resource), false),
         reasons.code(concat("whose ", chip.name, " devices cannot be read"), false),
         reasons.code(concat("whose ", chip.name, " device plugin hands out whole cards only"), false),
         reasons.code(concat("with a pod whose ", chip.name, " cards are not known"), true)});
  }
}

void NodeEvaluator::evaluate_local(const Shape& shape, Evaluation& evaluation, bool with_scores) {
  evaluation.scores.assign(evaluation.nodes.size(), 0);
  check_nodes(evaluation);
  for (const Shape::ChipUse& use : shape.chips) check_inventories(use, evaluation);
  check_predicates(shape, evaluation, false);
  check_resources(shape, evaluation);
  for (const Shape::ChipUse& use : shape.chips) fit_cards(shape, use, evaluation);
  if (with_scores) add_scores(shape, evaluation, false);
}

void NodeEvaluator::evaluate_volatile(const Shape& shape, Evaluation& evaluation, bool with_scores) {
  check_predicates(shape, evaluation, true);
  if (with_scores) add_scores(shape, evaluation, true);
}

Reason NodeEvaluator::local_verdict(const Shape& shape, NodeIndex node) {
  single_.clear();
  single_.nodes.push_back(node);
  evaluate_local(shape, single_, false);
  return single_.refused.empty() ? 0 : single_.refused.front().reason;
}

Reason NodeEvaluator::verdict(const Shape& shape, NodeIndex node) {
  if (const Reason reason = local_verdict(shape, node); reason != 0) return reason;
  evaluate_volatile(shape, single_, false);
  return single_.refused.empty() ? 0 : single_.refused.front().reason;
}

void NodeEvaluator::find_suitable(const Shape& shape, std::span<uint8_t> suitable) {
  Evaluation all{.as_if_empty = true};
  all.start(suitable.size());
  all.scores.resize(suitable.size());
  check_nodes(all);
  for (const Shape::ChipUse& use : shape.chips) check_inventories(use, all);
  check_predicates(shape, all, false);
  for (const Shape::ChipUse& use : shape.chips) fit_cards(shape, use, all);
  std::ranges::fill(suitable, 0);
  for (const NodeIndex node : all.nodes) suitable[node] = 1;
}

void NodeEvaluator::check_nodes(Evaluation& evaluation) {
  const bool all_implemented =
      context_.implemented.has(Rule::Cordon) && context_.implemented.has(Rule::Taints);
  reasons_.assign(evaluation.nodes.size(), 0);
  for (size_t i = 0; i < evaluation.nodes.size(); ++i) {
    const Node* node = context_.cluster.nodes.at(evaluation.nodes[i]);
    if (node == nullptr) {
      reasons_[i] = no_node;
    } else if (!node->in_pool) {
      reasons_[i] = context_.cluster.reasons.code("outside the scheduler's node_selector", false);
    } else if (node->under_maintenance) {
      reasons_[i] = context_.cluster.reasons.code("under maintenance", false);
    } else if (!all_implemented) {
      const std::string_view rule = node->object.rules.first_beyond(context_.implemented);
      if (rule.empty()) continue;
      reasons_[i] = context_.cluster.reasons.code(
          concat("under the rule \"", rule, "\", which no loaded plugin implements"), false);
    }
  }
  compact(evaluation);
}

void NodeEvaluator::check_inventories(const Shape::ChipUse& use, Evaluation& evaluation) {
  const NodeTable& nodes = context_.cluster.nodes;
  const int64_t* allocatable = nodes.allocatable()[context_.cluster.chips[use.chip].count];
  const ChipReasons& codes = chip_reasons_[use.chip];
  std::vector<const scoria_inventory*>& views = checked_inventories_[use.chip];
  views.resize(nodes.slots());
  reasons_.assign(evaluation.nodes.size(), 0);
  for (size_t i = 0; i < evaluation.nodes.size(); ++i) {
    const NodeIndex node = evaluation.nodes[i];
    const Inventory* inventory = allocatable[node] > 0 ? nodes.at(node)->inventory(use.chip) : nullptr;
    if (inventory == nullptr) {
      reasons_[i] = codes.none;
      continue;
    }
    views[node] = &inventory->view();
    if (inventory->closed()) reasons_[i] = codes.closed;
    if (inventory->view().card_count > 0) continue;
    if (!inventory->problem().empty()) {
      reasons_[i] = codes.unreadable;
    } else if (!use.ask.whole_cards && inventory->plain()) {
      reasons_[i] = codes.plain;
    }
  }
  compact(evaluation);
}

void NodeEvaluator::check_predicates(const Shape& shape, Evaluation& evaluation, bool volatile_ones) {
  for (const auto& use : shape.predicates) {
    if (use.is_volatile != volatile_ones || evaluation.nodes.empty()) continue;
    reasons_.assign(evaluation.nodes.size(), 0);
    blame(use.hook->filter(use.prepared.get(), evaluation.nodes, reasons_), *use.hook);
    compact(evaluation);
  }
}

void NodeEvaluator::check_resources(const Shape& shape, Evaluation& evaluation) {
  const NodeTable& nodes = context_.cluster.nodes;
  reasons_.assign(evaluation.nodes.size(), 0);
  size_t position = 0;
  for (const auto [resource, wanted] : shape.request) {
    const auto reason = static_cast<Reason>(first_shortage + std::min(position++, shortage_codes - 1));
    const bool may_be_unlisted = context_.cluster.resources.may_be_unlisted(resource);
    if (may_be_unlisted && !nodes.allocatable().ever_set(resource)) continue;
    const int64_t* allocatable = nodes.allocatable()[resource];
    const int64_t* used = nodes.used()[resource];
    for (size_t i = 0; i < evaluation.nodes.size(); ++i) {
      const NodeIndex node = evaluation.nodes[i];
      if (wanted.units() <= allocatable[node] - used[node]) continue;
      if (may_be_unlisted && !nodes.at(node)->object.allocatable.find(resource)) continue;
      // The last shortage wins, so an accelerator is named before cpu or memory.
      reasons_[i] = reason;
    }
  }
  compact(evaluation);
}

void NodeEvaluator::fit_cards(const Shape& shape, const Shape::ChipUse& use, Evaluation& evaluation) {
  if (evaluation.nodes.empty()) return;
  inventories_.clear();
  answer_of_.clear();
  IdleTwins twins(context_.settings, use);
  for (const NodeIndex node : evaluation.nodes) {
    const scoria_inventory* inventory = checked_inventories_[use.chip][node];
    answer_of_.push_back(twins.first_like(*inventory, inventories_.size()));
    if (answer_of_.back() == inventories_.size()) inventories_.push_back(inventory);
  }
  reasons_.assign(evaluation.nodes.size(), 0);
  scores_.assign(evaluation.nodes.size(), 0);
  ChipHook& hook = *context_.hooks.chips[use.chip];
  blame(hook.fit(use.prepared.get(), inventories_, reasons_, scores_, !shape.rankers.empty()), hook);
  // No answer stands later than its node, so they can be spread out from the end.
  for (size_t i = answer_of_.size(); i-- > 0;) {
    reasons_[i] = reasons_[answer_of_[i]];
    scores_[i] = scores_[answer_of_[i]];
  }
  if (use.ask.has_policy && !shape.rankers.empty()) {
    for (int32_t& score : scores_) score *= weight_of_stated_policy;
  }
  add_weighted(hook, evaluation);
  compact(evaluation);
}

void NodeEvaluator::add_scores(const Shape& shape, Evaluation& evaluation, bool volatile_ones) {
  for (const auto& use : shape.scores) {
    if (use.is_volatile != volatile_ones || evaluation.nodes.empty()) continue;
    scores_.assign(evaluation.nodes.size(), 0);
    use.hook->score(use.prepared.get(), evaluation.nodes, scores_);
    add_weighted(*use.hook, evaluation);
  }
  add_ranks(shape, evaluation, volatile_ones);
}

void NodeEvaluator::add_ranks(const Shape& shape, Evaluation& evaluation, bool volatile_ones) {
  if (shape.rankers.empty() || evaluation.nodes.empty()) return;
  if (std::ranges::any_of(shape.chips, [](const Shape::ChipUse& use) { return use.ask.has_policy; })) return;
  // They choose the cards together, so one that is volatile makes them all so.
  if (std::ranges::any_of(shape.rankers, &Shape::Use<ScoreHook>::is_volatile) != volatile_ones) return;
  const std::vector<std::vector<int32_t>>& given = ranker_.score_nodes(shape, evaluation.nodes);
  for (size_t i = 0; i < shape.rankers.size(); ++i) {
    scores_ = given[i];
    add_weighted(*shape.rankers[i].hook, evaluation);
  }
}

void NodeEvaluator::add_weighted(const ShapedHook& hook, Evaluation& evaluation) {
  const int64_t weight = hook.weight();
  for (size_t i = 0; i < scores_.size(); ++i) evaluation.scores[i] += weight * scores_[i];
  if (evaluation.on_scores) evaluation.on_scores(hook, scores_);
}

void NodeEvaluator::blame(const Status& status, const Hook& hook) {
  if (status.ok()) return;
  std::ranges::fill(reasons_,
                    context_.cluster.reasons.code(concat("on which plugin ", hook.name(), " failed"), false));
}

void NodeEvaluator::compact(Evaluation& evaluation) {
  if (evaluation.as_if_empty) {
    std::ranges::replace_if(
        reasons_, [this](Reason reason) { return reason != 0 && eviction_helps(reason); }, Reason{0});
  }
  size_t kept = static_cast<size_t>(
      std::ranges::find_if(reasons_, [](Reason reason) { return reason != 0; }) - reasons_.begin());
  for (size_t i = kept; i < reasons_.size(); ++i) {
    if (reasons_[i] != 0) {
      evaluation.refused.push_back({evaluation.nodes[i], reasons_[i]});
      continue;
    }
    evaluation.nodes[kept] = evaluation.nodes[i];
    evaluation.scores[kept++] = evaluation.scores[i];
  }
  evaluation.nodes.resize(kept);
  evaluation.scores.resize(kept);
}

bool NodeEvaluator::eviction_helps(Reason reason) const {
  return reason < first_shortage ? context_.cluster.reasons.eviction_helps(reason) : reason != no_node;
}

std::optional<Amount> NodeEvaluator::shortage(const Shape& shape, Reason reason) {
  if (reason < first_shortage || reason == no_node) return std::nullopt;
  return *std::next(shape.request.begin(), reason - first_shortage);
}

std::string NodeEvaluator::words(const Shape& shape, Reason reason) const {
  const std::optional<Amount> wanted = shortage(shape, reason);
  if (!wanted) return context_.cluster.reasons.words(reason);
  if (wanted->resource == SCORIA_PODS) return "with no room for more pods";
  const ResourceTable& resources = context_.cluster.resources;
  return concat("with less than ", resources.format(wanted->resource, wanted->quantity), " ",
                resources.name(wanted->resource), " free");
}

}  // namespace scoria::host
