#include "core/engine/gang/shortfall.hpp"

#include "core/engine/placement/probe_pod.hpp"

namespace scoria::host {
namespace {

/// Returns the chip of which the shape takes whole cards, if there is one.
std::optional<ChipIndex> whole_cards_of(const Cluster& cluster, const Shape& shape) {
  for (const Shape::ChipUse& use : shape.chips) {
    if (takes_whole_cards(use.ask, shape.request[cluster.chips[use.chip].count])) return use.chip;
  }
  return std::nullopt;
}

SharedPendingReason with_whole_claim(const Framework& framework, const PodSet& pod_set,
                                     SharedPendingReason reason) {
  const Resources claim =
      pod_set.least_sum([](const Pod& pod) -> Amounts { return pod.shape->least_charge; });
  const QuotaStatus status = framework.placer.charge(*pod_set.pods.front(), claim, true);
  const size_t colon = reason->message.find(": ");
  if (status.kind != Status::No || colon == std::string::npos) return reason;
  return reworded(*reason, concat(reason->message.substr(0, colon), ": ", status.message));
}

/// Whole cards alone count.
struct FreeCards {
  FreeCards(const Cluster& cluster, ChipIndex chip, std::span<const NodeIndex> nodes) {
    for (const NodeIndex index : nodes) {
      const Node& node = *cluster.nodes.at(index);
      if (const Inventory* inventory = node.inventory(chip)) add(node, *inventory, cluster.chips[chip].count);
    }
  }

  std::string in_words() const { return concat(in_all, in_all == 1 ? " is" : " are", " free in all"); }

  int64_t in_all = 0;
  int64_t on_best_node = 0;
  int64_t cards_of_best_node = 0;

 private:
  void add(const Node& node, const Inventory& inventory, Resource count) {
    const auto idle = [&](const scoria_card& card) {
      return card.healthy != 0 && card.tenant_count == 0 && !inventory.closed();
    };
    const int64_t all =
        inventory.plain() ? node.object.allocatable[count].units() : std::ssize(inventory.cards());
    const int64_t free = inventory.plain() ? Quantity(all).beyond(node.used[count]).units()
                                           : std::ranges::count_if(inventory.cards(), idle);
    in_all = (Quantity(in_all) + Quantity(free)).units();
    std::tie(on_best_node, cards_of_best_node) =
        std::max(std::pair(on_best_node, cards_of_best_node), std::pair(free, all));
  }
};

/// The nodes that suit any of the pods which ask for the resource. There are none if the pods have many
/// shapes.
std::vector<NodeIndex> nodes_for(const Framework& framework, const PodSet& pod_set, Resource resource) {
  constexpr size_t most_kinds_of_pod = 8;
  std::set<std::string_view> signatures;
  std::vector<NodeIndex> nodes;
  for (const Pod* pod : pod_set.pods) {
    if (!pod->object.request[resource].positive() || !pod->shape->status.ok() ||
        !signatures.insert(pod->shape->signature).second)
      continue;
    if (signatures.size() > most_kinds_of_pod) return {};
    std::ranges::copy(framework.placer.suitable_nodes(*pod), std::back_inserter(nodes));
  }
  if (signatures.size() == 1) return nodes;
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

std::string lack_of_cards(const Framework& framework, const PodSet& pod_set, Amounts claim) {
  const Cluster& cluster = framework.context.cluster;
  const auto size_of = [&](const Pod* pod) {
    return cluster.resources.accelerators_in(pod->shape->least_charge);
  };
  const Pod& largest = *std::ranges::max(pod_set.pods, {}, size_of);
  const std::optional<ChipIndex> chip = whole_cards_of(cluster, *largest.shape);
  if (!chip || !largest.shape->status.ok()) return "";
  const Resource count = cluster.chips[*chip].count;
  const auto takes_slices = [&](const Pod* pod) {
    return pod->object.request[count].positive() && whole_cards_of(cluster, *pod->shape) != chip;
  };
  if (pod_set.count > 1 && std::ranges::none_of(pod_set.pods, takes_slices)) {
    const std::vector<NodeIndex> nodes = nodes_for(framework, pod_set, count);
    const FreeCards free(cluster, *chip, nodes);
    const int64_t needed = claim[cluster.chips[*chip].cards].units() / SCORIA_WHOLE_CARD;
    if (!nodes.empty() && free.in_all < needed)
      return concat("; it needs ", needed, " cards, and ", free.in_words());
  }
  const int64_t wanted = largest.object.request[count].units();
  if (wanted == 1) return "";
  const FreeCards free(cluster, *chip, framework.placer.suitable_nodes(largest));
  if (free.in_all == 0 || free.on_best_node >= wanted) return "";
  return concat("; the best node has ", free.on_best_node, " of ", free.cards_of_best_node,
                " cards free, and ", free.in_words());
}

std::string lack_of_cpu_or_memory(const Framework& framework, const PodSet& pod_set, Amounts claim) {
  const Cluster& cluster = framework.context.cluster;
  for (const Resource resource : {SCORIA_CPU, SCORIA_MEMORY}) {
    const std::vector<NodeIndex> nodes = nodes_for(framework, pod_set, resource);
    Quantity free;
    for (const NodeIndex node : nodes)
      free += Quantity(cluster.nodes.allocatable()[resource][node])
                  .beyond(Quantity(cluster.nodes.used()[resource][node]));
    if (nodes.empty() || free >= claim[resource]) continue;
    return concat("; it needs ", cluster.resources.format(resource, claim[resource]), " ",
                  cluster.resources.name(resource), " in all, with ",
                  cluster.resources.format(resource, free), " free");
  }
  return "";
}

SharedPendingReason with_free_room(const Framework& framework, const PodSet& pod_set,
                                   SharedPendingReason reason) {
  const Resources claim =
      pod_set.least_sum([](const Pod& pod) -> Amounts { return pod.shape->least_charge; });
  std::string lack = lack_of_cards(framework, pod_set, claim);
  if (lack.empty() && pod_set.count > 1) lack = lack_of_cpu_or_memory(framework, pod_set, claim);
  return lack.empty() ? std::move(reason) : reworded(*reason, reason->message + lack);
}

}  // namespace

SharedPendingReason with_shortfall(const Framework& framework, const PodSet& pod_set,
                                   SharedPendingReason reason) {
  if (pod_set.pods.empty()) return reason;
  for (Pod* pod : pod_set.pods) framework.shapes.of(*pod);
  if (reason->kind == PendingCause::Nodes) return with_free_room(framework, pod_set, std::move(reason));
  const bool gang_over_limit =
      reason->kind == PendingCause::Quota && pod_set.until_whole && pod_set.count > 1;
  return gang_over_limit ? with_whole_claim(framework, pod_set, std::move(reason)) : reason;
}

}  // namespace scoria::host
