// Volcano's names, labels and units.
#include "server/report/snapshot_metrics.hpp"

namespace scoria::host {
namespace {

using QueueEntry = ClusterSnapshot::QueueEntry;

template <typename Read>
void write_by_queue(const ClusterSnapshot& census, Exposition& out, const Read& value_of) {
  for (const QueueEntry& queue : census.queues) {
    if (queue.exists) out.sample({{"queue_name", queue.name}}, static_cast<double>(value_of(queue)));
  }
}

void write_queue_amounts(const ClusterSnapshot& census, Exposition& out, std::string_view word,
                         std::string_view help, Resources QueueEntry::*amounts) {
  out.gauge(concat("volcano_queue_", word, "_milli_cpu"), help);
  write_by_queue(census, out, [&](const QueueEntry& queue) { return (queue.*amounts)[SCORIA_CPU].units(); });
  out.gauge(concat("volcano_queue_", word, "_memory_bytes"), help);
  write_by_queue(census, out,
                 [&](const QueueEntry& queue) { return (queue.*amounts)[SCORIA_MEMORY].units(); });
  out.gauge(concat("volcano_queue_", word, "_scalar_resources"), help);
  for (const QueueEntry& queue : census.queues) {
    if (!queue.exists) continue;
    for (const auto [resource, quantity] : queue.*amounts) {
      if (resource == SCORIA_CPU || resource == SCORIA_MEMORY) continue;
      // Volcano keeps all but pods in thousandths.
      out.sample({{"queue_name", queue.name}, {"resource", census.resources[resource].name}},
                 static_cast<double>(quantity.units()) * (resource == SCORIA_PODS ? 1 : 1000));
    }
  }
}

double dominant_share(const QueueEntry& queue) {
  double share = 0;
  for (const auto [resource, deserved] : queue.deserved)
    share = std::max(share, queue.allocated[resource].fraction_of(deserved));
  return share;
}

bool has_its_share(const QueueEntry& queue) {
  return !queue.allocated.empty() && std::ranges::all_of(queue.deserved, [&](Amount deserved) {
    return queue.allocated[deserved.resource] >= deserved.quantity;
  });
}

void write_volcano_queues(const ClusterSnapshot& census, Exposition& out) {
  write_queue_amounts(census, out, "allocated", "What a queue's pods hold.", &QueueEntry::allocated);
  write_queue_amounts(census, out, "request", "What a queue's jobs ask for.", &QueueEntry::demand);
  write_queue_amounts(census, out, "deserved", "A queue's share of the cluster.", &QueueEntry::deserved);
  write_queue_amounts(census, out, "inqueue", "What is kept for admitted jobs.", &QueueEntry::reserved);
  write_queue_amounts(census, out, "capacity", "A queue's capability.", &QueueEntry::capability);
  out.gauge("volcano_queue_share", "Allocated over deserved, in the resource where that is highest.");
  write_by_queue(census, out, dominant_share);
  out.gauge("volcano_queue_overused", "1 if a queue holds at least its share of every resource.");
  write_by_queue(census, out, has_its_share);
  out.gauge("volcano_queue_weight", "A queue's weight.");
  write_by_queue(census, out, [](const QueueEntry& queue) { return queue.weight; });
}

void write_unscheduled(const ClusterSnapshot& census, const MetricChoice& choice, Exposition& out) {
  out.gauge("volcano_unschedule_job_count", "Jobs that cannot start.");
  out.sample({}, static_cast<double>(
                     std::ranges::count(census.waiting, false, &ClusterSnapshot::WaitingJob::whole)));
  if (!choice.pods) return;
  std::map<std::string_view, double> lacking;  // The label has no namespace.
  for (const ClusterSnapshot::WaitingJob& job : census.waiting) {
    if (job.has_group && !job.whole) lacking[job.name] += std::max(job.min_member - job.placed, 0);
  }
  out.gauge("volcano_unschedule_task_count", "The pods that a PodGroup lacks to its minimum.");
  for (const auto& [name, count] : lacking) out.sample({{"job_id", name}}, count);
}

void write_started(const ClusterSnapshot& census, Exposition& out) {
  using Group = ClusterSnapshot::StartedGroup;
  const auto write = [&](std::string_view name, std::string_view help, Millis (*value_of)(const Group&)) {
    out.gauge(name, help);
    for (const Group& group : census.started) {
      out.sample({{"job_name", group.name},
                  {"job_namespace", group.namespace_name},
                  {"queue", census.queue_name(group.queue)}},
                 static_cast<double>(value_of(group)));
    }
  };
  write("volcano_e2e_job_scheduling_duration", "Milliseconds from a PodGroup's creation to its last bind.",
        [](const Group& group) { return std::max<Millis>(group.last_scheduled - group.created, 0); });
  write("volcano_e2e_job_scheduling_start_time", "When a PodGroup was created.",
        [](const Group& group) { return group.created / 1000; });
  write("volcano_e2e_job_scheduling_last_time", "When its last pod was bound.",
        [](const Group& group) { return group.last_scheduled / 1000; });
}

void write_vgpu_cards(const ClusterSnapshot& census, Exposition& out) {
  const auto write = [&](std::string_view name, std::string_view help, int32_t scoria_card::*member) {
    out.gauge(name, help);
    for (const ClusterSnapshot::CardEntry& card : census.cards) {
      if (census.resources[census.chips[card.chip].count].name.starts_with("volcano.sh/vgpu"))
        out.sample({{"NodeName", census.node_name(card.node)}, {"devID", card.id}}, card.state.*member);
    }
  };
  write("volcano_vgpu_device_memory_limit", "The MiB that a card offers.", &scoria_card::memory);
  write("volcano_vgpu_device_allocated_memory", "The MiB that are granted.", &scoria_card::used_memory);
  write("volcano_vgpu_device_allocated_cores", "The cores that are granted.", &scoria_card::used_cores);
  write("volcano_vgpu_device_shared_number", "The containers that share it.", &scoria_card::used_slots);
}

}  // namespace

void write_volcano_metrics(const ClusterSnapshot& census, const MetricChoice& choice, Exposition& out) {
  if (!choice.volcano) return;
  write_volcano_queues(census, out);
  write_unscheduled(census, choice, out);
  if (choice.pods) write_started(census, out);
  if (choice.cards) write_vgpu_cards(census, out);
}

}  // namespace scoria::host
