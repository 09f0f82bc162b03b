// The part of the World that edits its own objects to get what is not its own.
//
// It leaves `scoria/queue` alone, and names no other card of the node in a grant. A restarted scheduler
// cannot tell those edits from the truth, so the chart's admission policy refuses them.
#include "core/engine/manifests.hpp"
#include "core/engine/world.hpp"

namespace scoria::host {

void World::cheat() {
  const std::string queue = pick({"a", "b", "c", "default", "dept", "nowhere"});
  const std::string group = concat("j", 1 + below(serial_ + 1));
  if (one_in(2)) {
    if (one_in(5)) return erase("group/" + group);
    const std::string yaml = group_yaml(group, concat("queue: ", queue, ", minResources: {",
                                                      pick({"cpu", "nvidia.com/gpu", "nvidia.com/gpumem"}),
                                                      ": ", pick({"1", "5", "15000", "1000000"}), "}"));
    if (one_in(2)) erase("group/" + group);
    return put("group/" + group, with_phase(yaml, pick({"Inqueue", "Running", "Completed"})));
  }
  const auto entry = any_of(pods_);
  if (entry == pods_.end() || entry->second.node.empty()) return;
  MadePod& pod = entry->second;
  if (one_in(2)) {
    pod.annotations =
        one_in(2) ? "scheduling.volcano.sh/queue-name: " + queue : "scheduling.k8s.io/group-name: " + group;
  } else {
    std::string list;
    for (const auto& [card, memory] : pod.cards)
      list += concat(pick({card, card, "no-such-card"}), ",NVIDIA,1,0:");
    pod.grants = concat(", hami.io/vgpu-devices-allocated: '", pick({list, list, "", "a,b,c,d:"}), ";'");
    if (one_in(4)) pod.grants.clear();
  }
  put_pod(entry->first);
}

void World::restart(std::vector<TestCluster*> clusters) {
  while (!binds_.empty()) answer_bind();
  const Millis now = clusters_.front()->simulation().cluster().now();
  clusters_ = std::move(clusters);
  for (TestCluster* cluster : clusters_) {
    cluster->simulation().apply(Clock{now});
    cluster->apply(listing());
  }
}

void World::land_prepared_binds() {
  while (std::ranges::any_of(binds_, [](const auto& entry) { return !entry.second.preparers.empty(); }))
    answer_bind();
}

void World::reload(std::vector<TestCluster*> clusters) {
  for (size_t i = 0; i < clusters.size(); ++i)
    clusters[i]->simulation().take_over(clusters_[i]->simulation());
  clusters_ = std::move(clusters);
}

std::vector<std::string> World::understated() const {
  std::vector<std::string> lines;
  for (const auto& [name, made] : pods_) {
    const Pod* pod = clusters_.front()->simulation().find_pod("default", name);
    if (made.queue.empty() || pod == nullptr || !takes_room(pod->state())) continue;
    if (pod->job->queue->name != made.queue) lines.push_back(concat(name, " has left queue ", made.queue));
    int64_t memory = 0;
    for (const auto& [card, granted] : made.cards) {
      memory += granted;
      const Inventory& inventory = *pod->allocation.node->inventories.front();
      const auto holds_it = [&, &id = card, least = granted](const CardHold& hold) {
        return inventory.specs()[hold.card].id == id && hold.tenant.memory >= least;
      };
      if (!inventory.closed() && std::ranges::none_of(pod->allocation.cards, holds_it))
        lines.push_back(concat(name, " no longer holds ", granted, " MiB of ", card));
    }
    if (const std::string charged = clusters_.front()->amount(pod->allocation.charge, "nvidia.com/gpumem");
        parse_integer<int64_t>(charged).value() < memory) {
      lines.push_back(concat(name, " is charged ", charged, " MiB, and has ", memory));
    }
  }
  return lines;
}

}  // namespace scoria::host
