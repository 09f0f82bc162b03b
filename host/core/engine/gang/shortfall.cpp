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

SharedPendingReason with_free_cards(const Framework& framework, const PodSet& pod_set,
                                    SharedPendingReason reason) {
  const Cluster& cluster = framework.context.cluster;
  const auto size_of = [&](const Pod* pod) {
    return cluster.resources.accelerators_in(pod->shape->least_charge);
  };
  const Pod& largest = *std::ranges::max(pod_set.pods, {}, size_of);
  const std::optional<ChipIndex> chip = whole_cards_of(cluster, *largest.shape);
  if (!chip || !largest.shape->status.ok()) return reason;
  const Resource count = cluster.chips[*chip].count;
  const int64_t wanted = largest.object.request[count].units();
  if (wanted == 1 && pod_set.count == 1) return reason;

  const FreeCards free = framework.placer.free_cards(largest, *chip);
  const Resources claim =
      pod_set.least_sum([](const Pod& pod) -> Amounts { return pod.shape->least_charge; });
  const int64_t needed = claim[cluster.chips[*chip].cards].units() / SCORIA_WHOLE_CARD;
  const auto same_nodes = [&](const Pod* pod) {
    return pod->shape->signature == largest.shape->signature || !pod->object.request[count].positive();
  };
  const std::string in_all = concat(free.in_all, free.in_all == 1 ? " is" : " are", " free in all");
  if (pod_set.count > 1 && free.in_all < needed && free.nodes > 0 &&
      std::ranges::all_of(pod_set.pods, same_nodes))
    return reworded(*reason, concat(reason->message, "; it needs ", needed, " cards, and ", in_all));
  if (free.in_all == 0 || free.on_best_node >= wanted) return reason;
  return reworded(*reason, concat(reason->message, "; the best node has ", free.on_best_node, " of ",
                                  free.cards_of_best_node, " cards free, and ", in_all));
}

}  // namespace

SharedPendingReason with_shortfall(const Framework& framework, const PodSet& pod_set,
                                   SharedPendingReason reason) {
  if (pod_set.pods.empty()) return reason;
  for (Pod* pod : pod_set.pods) framework.shapes.of(*pod);
  if (reason->kind == PendingCause::Nodes) return with_free_cards(framework, pod_set, std::move(reason));
  const bool gang_over_limit =
      reason->kind == PendingCause::Quota && pod_set.until_whole && pod_set.count > 1;
  return gang_over_limit ? with_whole_claim(framework, pod_set, std::move(reason)) : reason;
}

}  // namespace scoria::host
