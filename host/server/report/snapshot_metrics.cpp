#include "server/report/snapshot_metrics.hpp"

#include "base/input_error.hpp"

namespace scoria::host {
namespace {

double in_base_unit(const ClusterSnapshot& snapshot, Amount amount) {
  const double scale = snapshot.resources[amount.resource].unit == Unit::Millicores ? 1000 : 1;
  return static_cast<double>(amount.quantity.units()) / scale;
}

void write_queue_sums(const ClusterSnapshot& snapshot, Exposition& out) {
  using Queue = ClusterSnapshot::QueueEntry;
  const auto write = [&](std::string_view name, std::string_view help, Resources Queue::*amounts) {
    out.gauge(name, help);
    for (const Queue& queue : snapshot.queues) {
      if (!queue.exists) continue;
      for (const Amount amount : queue.*amounts) {
        out.sample({{"queue", queue.name}, {"resource", snapshot.resources[amount.resource].name}},
                   in_base_unit(snapshot, amount));
      }
    }
  };
  write("scoria_queue_allocated", "What the pods in and below a queue hold.", &Queue::allocated);
  write("scoria_queue_reserved", "What is kept for its admitted jobs.", &Queue::reserved);
  write("scoria_queue_demand", "What its jobs ask for.", &Queue::demand);
  write("scoria_queue_deserved", "Its share of the cluster.", &Queue::deserved);
  write("scoria_queue_guarantee", "What it never lends.", &Queue::guarantee);
  write("scoria_queue_capability", "Its hard limit.", &Queue::capability);
}

void write_nodes(const ClusterSnapshot& snapshot, Exposition& out) {
  out.gauge("scoria_cluster_capacity", "What the usable nodes offer to the queues.");
  for (const Amount amount : snapshot.total)
    out.sample({{"resource", snapshot.resources[amount.resource].name}}, in_base_unit(snapshot, amount));

  std::map<std::string_view, double> counts = {{"ready", 0}, {"cordoned", 0}, {"not_ready", 0}};
  for (const ClusterSnapshot::NodeEntry& node : snapshot.nodes) {
    const std::string_view if_ready = node.cordoned ? "cordoned" : "ready";
    ++counts[node.ready ? if_ready : "not_ready"];
  }
  out.gauge("scoria_nodes", "Nodes, by state.");
  for (const auto& [state, count] : counts) out.sample({{"state", state}}, count);
}

void write_waits(const ClusterSnapshot& snapshot, Exposition& out) {
  struct Waits {
    std::array<double, pending_cause_names.size()> pods{};
    std::array<double, pending_cause_names.size()> jobs{};
    Millis longest = 0;
  };
  // A pod can name any queue, so only those that exist become labels.
  std::map<std::string_view, Waits> by_queue;
  for (const ClusterSnapshot::WaitingJob& job : snapshot.waiting) {
    Waits& waits = by_queue[snapshot.queue_name(job.queue)];
    for (const ClusterSnapshot::Cause& cause : job.causes)
      waits.pods[static_cast<size_t>(cause.pending_reason->kind)] += cause.pods;
    if (job.whole) continue;
    ++waits.jobs[static_cast<size_t>(job.causes.front().pending_reason->kind)];
    waits.longest = std::max(waits.longest, snapshot.now - job.created);
  }
  const auto write = [&](std::string_view name, std::string_view help, auto counts) {
    out.gauge(name, help);
    for (const auto& [queue, waits] : by_queue) {
      for (size_t kind = 0; kind < pending_cause_names.size(); ++kind) {
        const double count = (waits.*counts)[kind];
        if (count > 0) out.sample({{"queue", queue}, {"reason", pending_cause_names[kind]}}, count);
      }
    }
  };
  write("scoria_waiting_pods", "Pods without a node, by their queue and reason.", &Waits::pods);
  write("scoria_waiting_jobs", "Jobs that cannot start, by their queue and reason.", &Waits::jobs);
  out.gauge("scoria_oldest_waiting_job_seconds", "The age of the oldest job that cannot start.");
  for (const auto& [queue, waits] : by_queue)
    out.sample({{"queue", queue}}, static_cast<double>(waits.longest) / 1000);
}

void write_card_counts(const ClusterSnapshot& snapshot, Exposition& out) {
  constexpr auto states = std::to_array<std::string_view>({"idle", "in_use", "unhealthy"});
  std::map<std::pair<ChipIndex, std::string_view>, std::array<double, states.size()>> counts;
  for (const ClusterSnapshot::CardEntry& card : snapshot.cards) {
    const size_t if_healthy = card.state.tenant_count == 0 ? 0 : 1;
    ++counts[{card.chip, card.model}][card.state.healthy != 0 ? if_healthy : 2];
  }
  out.gauge("scoria_cards", "The cards that nodes register, by state.");
  for (const auto& [sort, by_state] : counts) {
    const std::string_view resource = snapshot.resources[snapshot.chips[sort.first].count].name;
    for (size_t state = 0; state < states.size(); ++state)
      out.sample({{"resource", resource}, {"model", sort.second}, {"state", states[state]}}, by_state[state]);
  }
}

void write_cards(const ClusterSnapshot& snapshot, Exposition& out) {
  const auto write = [&](std::string_view name, std::string_view help, auto member, double scale = 1) {
    out.gauge(name, help);
    for (const ClusterSnapshot::CardEntry& card : snapshot.cards) {
      out.sample({{"node", snapshot.node_name(card.node)}, {"card", card.id}, {"model", card.model}},
                 card.state.*member * scale);
    }
  };
  write("scoria_card_healthy", "1 if the card can be granted.", &scoria_card::healthy);
  write("scoria_card_memory_bytes", "The memory that it offers.", &scoria_card::memory, bytes_of_mib(1));
  write("scoria_card_memory_allocated_bytes", "The memory that is granted.", &scoria_card::used_memory,
        bytes_of_mib(1));
  write("scoria_card_cores", "The cores that it offers, in its vendor's unit.", &scoria_card::cores);
  write("scoria_card_cores_allocated", "The cores that are granted.", &scoria_card::used_cores);
  write("scoria_card_tenants", "The pods that share it.", &scoria_card::tenant_count);
}

}  // namespace

MetricChoice MetricChoice::parse(std::string_view list) {
  MetricChoice choice;
  if (list == "none") return choice;
  const std::map<std::string_view, bool*> switches = {{"cards", &choice.cards},
                                                      {"pods", &choice.pods},
                                                      {"volcano", &choice.volcano},
                                                      {"hami", &choice.hami},
                                                      {"hami-legacy", &choice.hami_legacy}};
  for (size_t start = 0; start <= list.size();) {
    const std::string_view word = list.substr(start, list.find(',', start) - start);
    const auto found = switches.find(trim(word));
    if (found == switches.end()) {
      throw InputError(
          concat("--metrics takes none, or a list of cards, pods, volcano, hami and hami-legacy, not \"",
                 word, "\""));
    }
    *found->second = true;
    start += word.size() + 1;
  }
  return choice;
}

void write_snapshot_metrics(const ClusterSnapshot& snapshot, const MetricChoice& choice, Exposition& out) {
  write_queue_sums(snapshot, out);
  write_nodes(snapshot, out);
  write_card_counts(snapshot, out);
  out.gauge("scoria_pending_pods", "Pods that wait for a node, without the gated ones.");
  out.sample({}, static_cast<double>(snapshot.pending_pods));
  // A standby knows no reasons, and Volcano's and HAMi's dashboards expect figures from the leader alone.
  if (!snapshot.deciding) return;
  write_waits(snapshot, out);
  if (choice.cards) write_cards(snapshot, out);
  write_volcano_metrics(snapshot, choice, out);
  write_hami_metrics(snapshot, choice, out);
}

}  // namespace scoria::host
