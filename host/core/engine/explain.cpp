#include "core/engine/explain.hpp"

#include <numeric>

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

/// Of the nodes that are refused only for what runs on them.
std::string nearest_miss(const Cluster& cluster, const Assessor& assessor, const Shape& shape,
                         const Assessment& assessment) {
  NearMiss nearest;
  for (const auto [index, reason] : assessment.refused) {
    if (!assessor.eviction_helps(reason)) continue;
    const Node& node = *cluster.nodes.at(index);
    const NearMiss miss = Assessor::shortage(shape, reason)
                              ? resource_miss(cluster, shape, node)
                              : other_miss(shape, node, assessor.words(shape, reason));
    if (miss.lack < nearest.lack) nearest = {miss.lack, node.name + miss.words};
  }
  return nearest.words;
}

}  // namespace

Findings examine(const Cluster& cluster, Assessor& assessor, const Shape& shape, const Domain* domain) {
  Findings findings{.nodes = cluster.nodes.present_count()};
  std::vector<std::vector<int64_t>> scores(cluster.nodes.slots());
  Assessment assessment;
  assessment.nodes.resize(cluster.nodes.slots());
  std::iota(assessment.nodes.begin(), assessment.nodes.end(), 0);
  if (domain != nullptr) assessment.nodes = domain->nodes;
  assessor.score_listener = [&](const ShapedHook& hook, std::span<const int32_t> given) {
    findings.scorers.push_back(hook.name());
    for (size_t i = 0; i < given.size(); ++i) scores[assessment.nodes[i]].push_back(hook.weight() * given[i]);
  };
  assessor.assess_local(shape, assessment);
  assessor.assess_volatile(shape, assessment);
  assessor.score_listener = nullptr;

  ReasonCounts refusals;
  for (const Assessment::Refused refused : assessment.refused) refusals.add(refused.reason, 1);
  findings.refusals = refusals.in_words(assessor, shape);
  if (domain != nullptr)
    findings.refusals.emplace_back(findings.nodes - domain->nodes.size(), concat("outside ", domain->name));
  findings.fitting = assessment.nodes.size();
  if (findings.fitting == 0) findings.nearest_miss = nearest_miss(cluster, assessor, shape, assessment);

  for (size_t i = 0; i < assessment.nodes.size(); ++i) {
    const NodeIndex node = assessment.nodes[i];
    findings.best.push_back({cluster.nodes.at(node)->name, assessment.scores[i], std::move(scores[node])});
  }
  std::ranges::stable_sort(findings.best, std::greater(), &NodeScores::total);
  findings.best.resize(std::min(findings.best.size(), best_nodes_shown));
  return findings;
}

}  // namespace scoria::host
