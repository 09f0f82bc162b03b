#include "tools/inquiry/overview.hpp"

#include "core/model/accelerators.hpp"

namespace scoria::host {

std::set<std::string> resources_in_slots(const Cluster& cluster) {
  std::set<std::string> names;
  for (NodeIndex index = 0; index < cluster.nodes.slots(); ++index) {
    const Node* node = cluster.nodes.at(index);
    if (node == nullptr) continue;
    for (const NodeAccelerators& kind : node->accelerators) {
      if (kind.divisor <= kind.factor) continue;
      for (const Resource resource : kind.resources) names.insert(cluster.resources.name(resource));
    }
  }
  return names;
}

JobCensus::JobCensus(const Cluster& cluster, const Job& job) {
  for (const Pod* pod : job.pods) {
    const PodState state = pod->state();
    if (state >= PodState::Gated && state <= PodState::Held) {
      waiting_uids.push_back(pod->object.meta.uid);
    } else if (takes_room(state)) {
      ++on_nodes;
      for (const auto [kind, amount] : accelerators_held(cluster, *pod, pod->allocation))
        cards[kind->model] += amount.units();
    }
  }
  const int32_t staying = on_nodes - job.count(PodState::Terminating);
  const bool awaits_pods = job.pods.empty() && job.group && job.phase <= GroupPhase::Inqueue;
  const bool is_short = staying == 0 || staying + job.count(PodState::Succeeded) < job.min_member;
  is_waiting = awaits_pods || (!waiting_uids.empty() && is_short);
  is_running = !is_waiting && staying > 0;
}

int64_t write_cards(const std::map<std::string, int64_t>& by_model, JsonObject& json) {
  int64_t sum = 0;
  JsonObject models;
  for (const auto& [model, amount] : by_model) {
    sum += amount;
    models.raw(model, cards_text(amount));
  }
  json.raw("cards", cards_text(sum)).object("cardsByModel", models);
  return sum;
}

}  // namespace scoria::host
