#include "model/cluster.hpp"

namespace scoria::host {

Cluster::Cluster(const Settings& settings) : queues(view, settings.default_queue) {
  view.struct_size = SCORIA_SIZE_THROUGH(scoria_cluster, node_revision);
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
  chips.push_back(std::move(chip));
  return index;
}

void Cluster::release_plugin_data() {
  for (auto& [uid, pod] : pods) pod.shape.reset();
  for (NodeIndex index = 0; index < nodes.slots(); ++index) {
    if (Node* node = nodes.at(index)) node->inventories.clear();
  }
}

}  // namespace scoria::host
