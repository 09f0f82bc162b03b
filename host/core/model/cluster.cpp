#include "core/model/cluster.hpp"

namespace scoria::host {

Cluster::Cluster(const Settings& settings) : queues(view, settings.default_queue) {
  view.struct_size = SCORIA_SIZE_THROUGH(scoria_cluster, card_resource_count);
  view.autoscaling = settings.autoscaling ? 1 : 0;
  view.total = total.sums().raw();
  nodes.cover_resources(resources.size());
}

Resource Cluster::resource(std::string_view name) {
  const Resource number = resources.number(name);
  nodes.cover_resources(resources.size());
  return number;
}

ChipIndex Cluster::add_chip(Chip chip) {
  const auto index = static_cast<ChipIndex>(chips.size());
  resources.assign(chip.count, ResourceRole::CardCount, index);
  for (const std::optional<Resource>& amount : {chip.memory, chip.cores}) {
    if (amount) resources.assign(*amount, ResourceRole::OnCard, index);
  }
  for (const Resource option : chip.options) resources.assign(option, ResourceRole::Option, index);
  chip.cards = resource(concat(resources.name(chip.count), " cards"));
  resources.assign(chip.cards, ResourceRole::Cards, index);
  card_resources.push_back({chip.count, chip.cards});
  view.card_resources = card_resources.data();
  view.card_resource_count = card_resources.size();
  chips.push_back(std::move(chip));
  return index;
}

Resources Cluster::shown(Amounts sum) const {
  Resources amounts(sum);
  for (const Amount amount : sum) {
    if (resources.role(amount.resource) == ResourceRole::Cards) amounts.erase(amount.resource);
  }
  return amounts;
}

Resources Cluster::shown_share(Amounts share) const {
  Resources amounts = shown(share);
  for (const auto [number, quantity] : share) {
    if (resources.role(number) != ResourceRole::Cards) continue;
    const int64_t rounded_up = (quantity + Quantity(SCORIA_WHOLE_CARD - 1)).units() / SCORIA_WHOLE_CARD;
    amounts.set(chips[*resources.chip(number)].count, Quantity(rounded_up));
  }
  return amounts;
}

void Cluster::release_plugin_data() {
  for (auto& [uid, pod] : pods) pod.shape.reset();
  for (auto& [key, job] : jobs) {
    if (job.reservation) job.reservation->index.reset();
  }
  for (NodeIndex index = 0; index < nodes.slots(); ++index) {
    if (Node* node = nodes.at(index)) node->inventories.clear();
  }
}

}  // namespace scoria::host
