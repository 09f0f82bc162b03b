#include "server/report/view.hpp"

#include <unordered_map>

#include "base/json/writer.hpp"
#include "server/report/usage_chart.hpp"

namespace scoria::host {
namespace {

/// Text that many rows repeat, and that is therefore given once.
struct Shared {
  std::string_view words;
};

class ViewData {
 public:
  ViewData(const ViewSource& source, const TextSink& sink)
      : snapshot_(source.snapshot), cards_(source.cards), history_(source.history), sink_(sink) {}

  void write(const Outcome* simulated) {
    if (simulated != nullptr) read(*simulated);
    json_ = concat(R"({"now":)", snapshot_.now);
    member("live", simulated == nullptr);
    member("deciding", snapshot_.deciding);
    member("total", Amounts(snapshot_.total));
    member("resources", snapshot_.resources);
    member("queues", snapshot_.queues);
    member("nodes", snapshot_.nodes);
    member("cards", snapshot_.cards);
    member("pods", snapshot_.pods);
    member("tenants", snapshot_.tenants);
    member("waiting", snapshot_.waiting);
    member("strangers", unqueued_);
    member("evicted", evicted_);
    member("ended", ended_);
    member("allCards", cards_.sum);
    member("models", cards_.models);
    member("counters", cards_.counters);
    member("memoryUnits", cards_.memory_units);
    member("usage", chart_of(history_));
    member("texts", texts_);
    json_ += '}';
    sink_(json_);
  }

 private:
  void read(const Outcome& outcome) {
    for (const PodOutcome& pod : outcome.pods) {
      if (pod.fate == Fate::Bound) newly_bound_.emplace(pod.namespace_name, pod.name);
      if (pod.fate == Fate::Evicted) evicted_.push_back(&pod);
      if (pod.fate == Fate::Ended) ended_.push_back(&pod);
      if (pod.fate == Fate::Pending && pod.queue.empty()) unqueued_.push_back(&pod);
    }
  }

  void member(std::string_view name, const auto& value) {
    json_ += concat(",\n\"", name, "\":");
    put(value);
  }

  template <typename... Cells>
  void row(const Cells&... cells) {
    json_ += '[';
    ((put(cells), json_ += ','), ...);
    json_.back() = ']';
  }

  template <typename Rows>
    requires(!std::convertible_to<Rows, std::string_view> && requires(Rows rows) { rows.begin(); })
  void put(const Rows& rows) {
    json_ += '[';
    std::string_view separator;
    for (const auto& item : rows) {
      json_ += std::exchange(separator, ",");
      put(item);
      if (json_.size() < text_piece_bytes) continue;
      sink_(json_);
      json_.clear();
    }
    json_ += ']';
  }

  void put(std::integral auto number) { json_ += std::to_string(number); }
  void put(Quantity quantity) { put(quantity.units()); }
  /// Characters that would hide or reorder others are shown as escapes.
  void put(std::string_view words) { append_json_string(json_, printable(words)); }

  void put(Shared text) {
    const auto [place, is_new] = text_indexes_.try_emplace(text.words, texts_.size());
    if (is_new) texts_.push_back(text.words);
    put(place->second);
  }

  template <typename Item>
  void put(const std::optional<Item>& item) {
    if (item) return put(*item);
    json_ += "null";
  }

  template <typename Key, typename Item>
  void put(const std::pair<Key, Item>& entry) {
    if constexpr (std::convertible_to<Key, std::string_view>) {
      row(Shared{entry.first}, entry.second);
    } else {
      row(entry.first, entry.second);
    }
  }

  void put(const CardCounts& cards) {
    row(cards.total, cards.free, cards.used, cards.reserved, cards.unusable);
  }
  void put(const PooledCards& pool) { row(pool.cards, pool.nodes, pool.wholly_free_nodes); }
  void put(const CardSummary::Counter& counter) { row(counter.counts_slots, counter.total); }
  void put(const CardSummary::Standing& own) { row(own.allocated, own.reserved, own.demand, own.share); }
  void put(const MaintenanceWindow& window) { row(window.start, window.end, window.daily); }
  void put(const ClusterSnapshot::ReservedStart& start) {
    row(start.time, start.promised, start.nodes, start.cards);
  }
  void put(const UsageChart& chart) { row(chart.times, chart.queues, chart.other_queues, chart.idle); }
  void put(const UsageChart::Series& series) { row(series.name, series.amounts); }

  void put(Amount amount) { row(amount.resource, amount.quantity); }
  void put(const ClusterSnapshot::Use& use) { row(use.resource, use.used, use.allocatable); }
  void put(const ClusterSnapshot::Tenant& tenant) {
    row(tenant.pod, tenant.card, tenant.memory, tenant.cores);
  }

  void put(const ClusterSnapshot::ResourceEntry& resource) {
    const std::string_view other = resource.unit == Unit::Bytes ? "bytes" : "count";
    row(resource.name, resource.unit == Unit::Millicores ? "millicores" : other, resource.counts_cards);
  }

  void put(const ClusterSnapshot::QueueEntry& queue) {
    static const CardSummary::QueueEntry none;
    const auto found = cards_.queues.find(queue.name);
    const CardSummary::QueueEntry& cards = found != cards_.queues.end() ? found->second : none;
    row(queue.name, queue.parent, queue.weight, queue.fifo, queue.problem, queue.allocated, queue.reserved,
        queue.demand, queue.deserved, queue.guarantee, queue.capability, cards.standings,
        cards.held_by_model);
  }

  void put(const ClusterSnapshot::NodeEntry& node) {
    const CardSummary::NodeEntry& more = cards_.nodes.find(node.name)->second;
    row(node.name, node.ready, node.cordoned, Shared{node.problem}, node.uses, more.cards.by_model,
        more.maintenance, more.under_maintenance);
  }

  void put(const ClusterSnapshot::CardEntry& card) {
    const scoria_card& state = card.state;
    row(card.node, snapshot_.chips[card.chip].count, card.index, card.id, Shared{card.model}, state.healthy,
        state.slots, state.used_slots, state.memory, state.used_memory, state.cores, state.used_cores);
  }

  void put(const ClusterSnapshot::PodEntry& pod) {
    std::string_view state = newly_bound_.contains({pod.namespace_name, pod.name}) ? "new" : "";
    if (pod.state == PodState::Held) state = "held";
    if (pod.state == PodState::Binding) state = "binding";
    if (pod.state == PodState::Terminating) state = "terminating";
    row(Shared{pod.namespace_name}, pod.name, pod.node, pod.queue, Shared{state});
  }

  void put(const ClusterSnapshot::Cause& cause) {
    row(Shared{pending_cause_names[static_cast<size_t>(cause.pending_reason->kind)]},
        Shared{cause.pending_reason->message}, cause.pods, cause.first_pod);
  }

  void put(const ClusterSnapshot::WaitingJob& job) {
    row(Shared{job.namespace_name}, job.name, job.has_group, job.queue, job.placed, job.min_member,
        job.priority, job.created, job.causes, job.pod_names, job.reservation);
  }

  void put(const PodOutcome* pod) {
    row(Shared{pod->namespace_name}, pod->name, Shared{pod->queue}, pod->node, Shared{pod->reason});
  }

  const ClusterSnapshot& snapshot_;
  const CardSummary& cards_;
  const UsageHistory& history_;
  const TextSink& sink_;
  std::set<std::pair<std::string_view, std::string_view>> newly_bound_;
  std::vector<const PodOutcome*> unqueued_;  ///< Pending pods that never reached a queue.
  std::vector<const PodOutcome*> evicted_;
  std::vector<const PodOutcome*> ended_;
  std::unordered_map<std::string_view, size_t> text_indexes_;
  std::vector<std::string_view> texts_;
  std::string json_;
};

}  // namespace

void write_view_data(const ViewSource& source, const TextSink& sink) {
  ViewData(source, sink).write(source.simulated);
}

}  // namespace scoria::host
