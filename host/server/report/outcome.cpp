#include "server/report/outcome.hpp"

namespace scoria::host {
namespace {

std::string_view container_name(const Pod& pod, size_t index) {
  const Value spec = pod.object.meta.document.root()["spec"];
  const Value init = spec["initContainers"];
  return (index < init.size() ? init.at(index) : spec["containers"].at(index - init.size()))["name"].text();
}

StringPairs spelled(Amounts amounts, const ResourceTable& resources) {
  StringPairs pairs;
  for (const auto [resource, quantity] : amounts) {
    pairs.emplace_back(resources.name(resource), resources.format(resource, quantity));
  }
  std::ranges::sort(pairs);
  return pairs;
}

}  // namespace

std::vector<DeviceOutcome> devices_of(const Pod& pod, const Cluster& cluster) {
  std::vector<DeviceOutcome> devices;
  devices.reserve(pod.allocation.grants.size());
  for (const auto& [chip, part] : pod.allocation.grants) {
    devices.push_back({.container = std::string(container_name(pod, part.container)),
                       .backend = cluster.chips[chip].backend,
                       .id = pod.allocation.node->inventory(chip)->specs()[part.card].id,
                       .memory_mib = part.memory,
                       .cores = part.cores});
  }
  return devices;
}

std::string why_it_waits(const Pod& pod) {
  if (pod.object.deletion_time) return "it is being deleted";
  if (pod.pending_reason) return pod.pending_reason->message;
  if (pod.object.gated) return "it has scheduling gates";
  return pod.job != nullptr && pod.job->pending_reason ? pod.job->pending_reason->message : "";
}

std::vector<GroupOutcome> groups_of(const Cluster& cluster) {
  std::vector<const Job*> jobs;
  for (const auto& [key, job] : cluster.jobs) {
    if (job.group) jobs.push_back(&job);
  }
  std::ranges::sort(jobs, {},
                    [](const Job* job) { return std::tie(job->namespace_name, job->name, job->key); });

  std::vector<GroupOutcome> groups;
  groups.reserve(jobs.size());
  for (const Job* job : jobs) {
    groups.push_back({.namespace_name = job->namespace_name,
                      .name = job->name,
                      .queue = job->queue != nullptr ? job->queue->name : "",
                      .phase = job->phase,
                      .min_member = job->min_member,
                      .placed = job->count(PodState::Binding) + job->count(PodState::Bound),
                      .reason = job->pending_reason ? job->pending_reason->message : ""});
  }
  return groups;
}

std::vector<QueueOutcome> queues_of(const Cluster& cluster) {
  std::vector<QueueOutcome> queues;
  for (const auto& [name, queue] : cluster.queues.all()) {
    if (!queue.in_tree && !queue.has_object()) continue;
    queues.push_back({.name = name,
                      .allocated = spelled(cluster.shown(queue.allocated.sums()), cluster.resources),
                      .inqueue = spelled(cluster.shown(queue.reserved.sums()), cluster.resources),
                      .deserved = spelled(cluster.shown_share(queue.share), cluster.resources),
                      .problem = queue.problem});
  }
  std::ranges::sort(queues, {}, &QueueOutcome::name);
  return queues;
}

}  // namespace scoria::host
