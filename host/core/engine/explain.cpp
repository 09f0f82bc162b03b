#include "core/engine/explain.hpp"

#include "core/engine/placement/node_search.hpp"

namespace scoria::host {
namespace {

constexpr size_t best_nodes_shown = 5;

struct NearMiss {
  double lack = std::numeric_limits<double>::max();  ///< Lower is nearer.
  std::string words;
};

NearMiss resource_miss(const Cluster& cluster, const Shape& shape, const Node& node) {
  const ResourceTable& resources = cluster.resources;
  NearMiss miss{.lack = 1};
  for (const auto [resource, wanted] : shape.request) {
    const std::optional<Quantity> allocatable = node.object.allocatable.find(resource);
    const Quantity free = allocatable.value_or(Quantity()).beyond(node.used[resource]);
    if (free >= wanted || (!allocatable && resources.may_be_unlisted(resource))) continue;
    miss.lack += (wanted - free).fraction_of(wanted);
    miss.words +=
        concat(miss.words.empty() ? " has " : ", and ", resources.format(resource, free), " ",
               resources.name(resource), " free of the ", resources.format(resource, wanted), " needed");
  }
  return miss;
}

/// The node has the resources, so it is nearer than any that lacks one. Its emptiest card says how near.
NearMiss other_miss(const Shape& shape, const Node& node, const std::string& reason) {
  NearMiss miss{.lack = 1, .words = concat(", ", reason)};
  for (const Shape::ChipUse& use : shape.chips) {
    const Inventory& inventory = *node.inventory(use.chip);
    for (size_t i = 0; i < inventory.cards().size(); ++i) {
      const scoria_card& card = inventory.cards()[i];
      const double lack = Quantity(card.used_memory).fraction_of(Quantity(card.memory));
      if (card.healthy == 0 || lack >= miss.lack) continue;
      miss = {lack, concat(", ", reason, "; its emptiest card, ", inventory.specs()[i].id, ", has ",
                           card.memory - card.used_memory, " MiB, ", card.cores - card.used_cores,
                           " cores and ", card.slots - card.used_slots, " slots free")};
    }
  }
  return miss;
}

/// Describes the nearest of the nodes that are refused only for what runs on them.
std::string nearest_miss(const Cluster& cluster, const NodeEvaluator& evaluator, const Shape& shape,
                         const Evaluation& evaluation) {
  NearMiss nearest;
  for (const auto [index, reason] : evaluation.refused) {
    if (!evaluator.eviction_helps(reason)) continue;
    const Node& node = *cluster.nodes.at(index);
    const NearMiss miss = NodeEvaluator::shortage(shape, reason)
                              ? resource_miss(cluster, shape, node)
                              : other_miss(shape, node, evaluator.words(shape, reason));
    if (miss.lack < nearest.lack) nearest = {miss.lack, node.name + miss.words};
  }
  return nearest.words;
}

}  // namespace

Diagnosis explain(const Cluster& cluster, NodeEvaluator& evaluator, const Shape& shape,
                  const Domain* domain) {
  Diagnosis diagnosis{.nodes = cluster.nodes.present_count()};
  std::vector<std::vector<int64_t>> scores(cluster.nodes.slots());
  Evaluation evaluation;
  evaluation.start(cluster.nodes.slots(), domain);
  evaluation.on_scores = [&](const ShapedHook& hook, std::span<const int32_t> given) {
    diagnosis.scorers.push_back(hook.name());
    for (size_t i = 0; i < given.size(); ++i) scores[evaluation.nodes[i]].push_back(hook.weight() * given[i]);
  };
  evaluator.evaluate_local(shape, evaluation);
  evaluator.evaluate_volatile(shape, evaluation);

  ReasonCounts refusals;
  for (const Evaluation::Refused refused : evaluation.refused) refusals.add(refused.reason, 1);
  diagnosis.refusals = refusals.in_words(evaluator, shape);
  if (domain != nullptr)
    diagnosis.refusals.emplace_back(diagnosis.nodes - domain->nodes.size(), concat("outside ", domain->name));
  diagnosis.fitting = evaluation.nodes.size();
  if (diagnosis.fitting == 0) diagnosis.nearest_miss = nearest_miss(cluster, evaluator, shape, evaluation);

  for (size_t i = 0; i < evaluation.nodes.size(); ++i) {
    const NodeIndex node = evaluation.nodes[i];
    diagnosis.best.push_back({cluster.nodes.at(node)->name, evaluation.scores[i], std::move(scores[node])});
  }
  std::ranges::stable_sort(diagnosis.best, std::greater(), &NodeScores::total);
  diagnosis.best.resize(std::min(diagnosis.best.size(), best_nodes_shown));
  return diagnosis;
}

}  // namespace scoria::host
