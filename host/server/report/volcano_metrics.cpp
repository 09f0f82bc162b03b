// Volcano's names, labels and units.
#include "server/report/snapshot_metrics.hpp"

namespace scoria::host {
namespace {

using QueueEntry = ClusterSnapshot::QueueEntry;

template <typename Read>
void write_by_queue(const ClusterSnapshot& snapshot, Exposition& out, const Read& value_of) {
  for (const QueueEntry& queue : snapshot.queues) {
    if (queue.exists) out.sample({{"queue_name", queue.name}}, static_cast<double>(value_of(queue)));
  }
}

void write_queue_amounts(const ClusterSnapshot& snapshot, Exposition& out, std::string_view word,
                         std::string_view help, Resources QueueEntry::*amounts) {
  out.gauge(concat("volcano_queue_", word, "_milli_cpu"), help);
  write_by_queue(snapshot, out,
                 [&](const QueueEntry& queue) { return (queue.*amounts)[SCORIA_CPU].units(); });
  out.gauge(concat("volcano_queue_", word, "_memory_bytes"), help);
  write_by_queue(snapshot, out,
                 [&](const QueueEntry& queue) { return (queue.*amounts)[SCORIA_MEMORY].units(); });
  out.gauge(concat("volcano_queue_", word, "_scalar_resources"), help);
  for (const QueueEntry& queue : snapshot.queues) {
    if (!queue.exists) continue;
    for (const auto [resource, quantity] : queue.*amounts) {
      if (resource == SCORIA_CPU || resource == SCORIA_MEMORY) continue;
      // Volcano keeps all but pods in thousandths.
      out.sample({{"queue_name", queue.name}, {"resource", snapshot.resources[resource].name}},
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

void write_volcano_queues(const ClusterSnapshot& snapshot, Exposition& out) {
  write_queue_amounts(snapshot, out, "allocated", "What a queue's pods hold.", &QueueEntry::allocated);
  write_queue_amounts(snapshot, out, "request", "What a queue's jobs ask for.", &QueueEntry::demand);
  write_queue_amounts(snapshot, out, "deserved", "A queue's share of the cluster.", &QueueEntry::deserved);
  write_queue_amounts(snapshot, out, "inqueue", "What is kept for admitted jobs.", &QueueEntry::reserved);
  write_queue_amounts(snapshot, out, "capacity", "A queue's capability.", &QueueEntry::capability);
  out.gauge("volcano_queue_share", "Allocated over deserved, in the resource where that is highest.");
  write_by_queue(snapshot, out, dominant_share);
  out.gauge("volcano_queue_overused", "1 if a queue holds at least its share of every resource.");
  write_by_queue(snapshot, out, has_its_share);
  out.gauge("volcano_queue_weight", "A queue's weight.");
  write_by_queue(snapshot, out, [](const QueueEntry& queue) { return queue.weight; });
}

void write_unscheduled(const ClusterSnapshot& snapshot, const MetricChoice& choice, Exposition& out) {
  out.gauge("volcano_unschedule_job_count", "Jobs that cannot start.");
  out.sample({}, static_cast<double>(
                     std::ranges::count(snapshot.waiting, false, &ClusterSnapshot::WaitingJob::whole)));
  if (!choice.pods) return;
  std::map<std::string_view, double> lacking;  // The label has no namespace.
  for (const ClusterSnapshot::WaitingJob& job : snapshot.waiting) {
    if (job.has_group && !job.whole) lacking[job.name] += std::max(job.min_member - job.placed, 0);
  }
  out.gauge("volcano_unschedule_task_count", "The pods that a PodGroup lacks to its minimum.");
  for (const auto& [name, count] : lacking) out.sample({{"job_id", name}}, count);
}

void write_started(const ClusterSnapshot& snapshot, Exposition& out) {
  using Group = ClusterSnapshot::StartedGroup;
  const auto write = [&](std::string_view name, std::string_view help, Millis (*value_of)(const Group&)) {
    out.gauge(name, help);
    for (const Group& group : snapshot.started) {
      out.sample({{"job_name", group.name},
                  {"job_namespace", group.namespace_name},
                  {"queue", snapshot.queue_name(group.queue)}},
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

void write_vgpu_cards(const ClusterSnapshot& snapshot, Exposition& out) {
  const auto write = [&](std::string_view name, std::string_view help, int32_t scoria_card::*member) {
    out.gauge(name, help);
    for (const ClusterSnapshot::CardEntry& card : snapshot.cards) {
      if (snapshot.resources[snapshot.chips[card.chip].count].name.starts_with("volcano.sh/vgpu"))
        out.sample({{"NodeName", snapshot.node_name(card.node)}, {"devID", card.id}}, card.state.*member);
    }
  };
  write("volcano_vgpu_device_memory_limit", "The MiB that a card offers.", &scoria_card::memory);
  write("volcano_vgpu_device_allocated_memory", "The MiB that are granted.", &scoria_card::used_memory);
  write("volcano_vgpu_device_allocated_cores", "The cores that are granted.", &scoria_card::used_cores);
  write("volcano_vgpu_device_shared_number", "The containers that share it.", &scoria_card::used_slots);
}

}  // namespace

void write_volcano_metrics(const ClusterSnapshot& snapshot, const MetricChoice& choice, Exposition& out) {
  if (!choice.volcano) return;
  write_volcano_queues(snapshot, out);
  write_unscheduled(snapshot, choice, out);
  if (choice.pods) write_started(snapshot, out);
  if (choice.cards) write_vgpu_cards(snapshot, out);
}

}  // namespace scoria::host
