#include "server/report/cluster_snapshot.hpp"

#include <unordered_map>

#include "core/model/card_counts.hpp"

namespace scoria::host {
namespace {

template <typename Item>
int32_t next_index(const std::vector<Item>& items) {
  return static_cast<int32_t>(items.size());
}

std::vector<const Queue*> in_name_order(std::vector<const Queue*> queues) {
  std::ranges::sort(queues, {}, &Queue::name);
  return queues;
}

const SharedPendingReason& pending_reason_of(const Pod& pod) {
  static const SharedPendingReason untried =
      make_pending_reason(PendingCause::Other, "it has not had its turn yet");
  if (pod.pending_reason) return pod.pending_reason;
  return pod.job->pending_reason ? pod.job->pending_reason : untried;
}

}  // namespace

class ClusterSnapshot::Builder {
 public:
  Builder(const Cluster& cluster, Depth depth, ClusterSnapshot& snapshot)
      : cluster_(cluster), with_pods_(depth == Depth::WithPods), snapshot_(snapshot) {}

  void take() {
    for (Resource resource = 0; resource < cluster_.resources.size(); ++resource) {
      snapshot_.resources.push_back({keep(cluster_.resources.name(resource)),
                                     cluster_.resources.unit(resource),
                                     cluster_.resources.role(resource) == ResourceRole::CardCount});
    }
    for (const Chip& chip : cluster_.chips) snapshot_.chips.push_back({keep(chip.name), chip.count});
    add_queues();
    reserve();
    for (NodeIndex index = 0; index < cluster_.nodes.slots(); ++index) {
      const Node* node = cluster_.nodes.at(index);
      if (node != nullptr && node->in_pool) add_node(*node);
    }
    for (const auto& [key, job] : cluster_.jobs) {
      add_waiting(job);
      if (with_pods_ && job.has_group_status()) add_started(job);
    }
  }

 private:
  template <typename Item>
  std::span<const Item> keep(std::span<const Item> items) {
    Item* copy = std::pmr::polymorphic_allocator<Item>(&snapshot_.memory_).allocate(items.size());
    std::uninitialized_copy(items.begin(), items.end(), copy);
    return {copy, items.size()};
  }

  std::string_view keep(std::string_view words) { return {keep(std::span(words)).data(), words.size()}; }

  void reserve() {
    size_t card_count = 0;
    for (NodeIndex index = 0; index < cluster_.nodes.slots(); ++index) {
      const Node* node = cluster_.nodes.at(index);
      if (node == nullptr) continue;
      for (const auto& inventory : node->inventories) card_count += inventory->cards().size();
    }
    snapshot_.cards.reserve(card_count);
    snapshot_.nodes.reserve(cluster_.nodes.present_count());
    if (with_pods_) snapshot_.pods.reserve(cluster_.pods.size());
    first_cards_.resize(cluster_.chips.size());
  }

  int32_t index_of(const Queue* queue) const {
    const auto found = queue_indexes_.find(queue);
    return found != queue_indexes_.end() ? found->second : none;
  }

  /// Between a queue's change and the engine's next step there is no tree, and the queues are listed flat.
  bool linked(const Queue& queue) const { return queue.in_tree && !cluster_.queues.stale(); }

  void add_queues() {
    if (!cluster_.queues.stale()) add_queue(cluster_.queues.root());
    std::vector<const Queue*> outside;
    for (const auto& [name, queue] : cluster_.queues.all()) {
      if (!linked(queue)) outside.push_back(&queue);
    }
    for (const Queue* queue : in_name_order(std::move(outside))) add_queue(*queue);
  }

  void add_queue(const Queue& queue) {
    queue_indexes_[&queue] = next_index(snapshot_.queues);
    snapshot_.queues.push_back({.name = keep(queue.name),
                                .parent = linked(queue) ? index_of(queue.parent) : none,
                                .exists = queue.in_tree || queue.has_object(),
                                .fifo = queue.object.fifo,
                                .weight = queue.object.weight,
                                .problem = keep(queue.problem),
                                .allocated = cluster_.shown(queue.allocated.sums()),
                                .reserved = cluster_.shown(queue.reserved.sums()),
                                .demand = cluster_.shown(queue.demand.sums()),
                                .deserved = cluster_.shown_share(queue.share),
                                .guarantee = queue.object.guarantee,
                                .capability = queue.object.capability});
    if (!linked(queue)) return;
    for (const Queue* child : in_name_order({queue.children.begin(), queue.children.end()}))
      add_queue(*child);
  }

  void add_node(const Node& node) {
    uses_.clear();
    for (const auto [resource, allocatable] : node.object.allocatable) {
      if (allocatable.positive() && !cluster_.resources.may_be_unlisted(resource))
        uses_.push_back({resource, node.used[resource], allocatable});
    }
    NodeEntry entry{.name = keep(node.name),
                    .ready = node.object.ready,
                    .cordoned = node.object.cordoned,
                    .uses = keep(std::span<const Use>(uses_))};
    for (const auto& inventory : node.inventories) {
      if (!inventory->problem().empty()) entry.problem = keep(inventory->problem());
      add_cards(*inventory);
    }
    if (with_pods_) {
      for (const Pod* pod : node.pods) add_pod(*pod);
    }
    snapshot_.nodes.push_back(entry);
  }

  void add_cards(const Inventory& inventory) {
    first_cards_[inventory.chip()] = next_index(snapshot_.cards);
    const std::vector<CardSpec>& specs = inventory.specs();
    // Some nodes number no cards.
    const bool numbered = std::ranges::any_of(specs, [](const CardSpec& spec) { return spec.index != 0; });
    for (size_t i = 0; i < specs.size(); ++i) {
      const std::string_view model =
          specs[i].model.empty() ? snapshot_.chips[inventory.chip()].name : specs[i].model;
      if (model != last_model_) last_model_ = keep(model);
      snapshot_.cards.push_back({.node = next_index(snapshot_.nodes),
                                 .chip = inventory.chip(),
                                 .index = numbered ? specs[i].index : static_cast<int32_t>(i),
                                 .id = keep(specs[i].id),
                                 .model = last_model_,
                                 .state = inventory.cards()[i]});
      snapshot_.cards.back().state.tenants = nullptr;
    }
  }

  void add_pod(const Pod& pod) {
    for (const auto& [chip, card, tenant] : pod.allocation.cards) {
      snapshot_.tenants.push_back({next_index(snapshot_.pods),
                                   first_cards_[chip] + static_cast<int32_t>(card), tenant.memory,
                                   tenant.cores});
    }
    snapshot_.pods.push_back({.namespace_name = keep(pod.object.meta.namespace_name),
                              .name = keep(pod.object.meta.name),
                              .node = next_index(snapshot_.nodes),
                              .queue = pod.job != nullptr ? index_of(pod.job->queue) : none,
                              .state = pod.state()});
  }

  std::vector<Cause> causes_of(const Job& job) {
    // Beyond this, a job's further reasons are lumped together by kind.
    constexpr size_t most_in_full = 8;
    std::vector<Cause> causes;
    for (const Pod* pod : job.pods) {
      if (pod->state() < PodState::Gated || pod->state() > PodState::Held) continue;
      SharedPendingReason reason = pending_reason_of(*pod);
      const auto is_same = [&](const Cause& cause) {
        return cause.pending_reason == reason || *cause.pending_reason == *reason;
      };
      if (causes.size() >= most_in_full && std::ranges::none_of(causes, is_same))
        reason = make_pending_reason(reason->kind, "further reasons of this kind");
      if (const auto same = std::ranges::find_if(causes, is_same); same != causes.end()) {
        ++same->pods;
      } else {
        causes.push_back({reason, 1, keep(pod->object.meta.name)});
      }
    }
    return causes;
  }

  std::span<const std::string_view> waiting_pod_names(const Job& job) {
    if (!with_pods_) return {};
    std::vector<std::string_view> names;
    for (const Pod* pod : job.pods) {
      if (pod->state() >= PodState::Gated && pod->state() <= PodState::Held)
        names.push_back(keep(pod->object.meta.name));
    }
    return keep(std::span<const std::string_view>(names));
  }

  std::optional<ReservedStart> reserved_start(const Job& job) {
    if (!job.reservation) return std::nullopt;
    const Reservation& reservation = *job.reservation;
    ReservedStart start{.promised = reservation.promised};
    if (reservation.wait.is_known()) start.time = reservation.wait.until;
    for (const auto& [index, listed] : reservation.nodes) {
      const Node* node = cluster_.nodes.at(index);
      if (node == nullptr) continue;
      start.nodes.push_back(keep(node->name));
      start.cards += physical_amount(*node, reservation.charge, listed);
    }
    return start;
  }

  void add_waiting(const Job& job) {
    const int32_t pending = job.count(PodState::Pending) + job.count(PodState::Held);
    snapshot_.pending_pods += pending;
    std::vector<Cause> causes;
    if (pending + job.count(PodState::Gated) > 0) {
      causes = causes_of(job);
    } else if (job.group && job.pending_reason && job.phase != GroupPhase::Completed) {
      causes.push_back({job.pending_reason, 0, ""});
    }
    if (causes.empty()) return;
    const int32_t placed = job.count(PodState::Binding) + job.count(PodState::Bound);
    snapshot_.waiting.push_back(
        {.namespace_name = keep(job.namespace_name),
         .name = job.group || !job.implicit_spec.implicit ? keep(job.name) : causes[0].first_pod,
         .has_group = job.group != nullptr,
         .whole = !job.pending_reason && placed >= std::max(job.min_member, 1),
         .queue = index_of(job.queue),
         .placed = placed,
         .min_member = job.min_member,
         .priority = job.priority,
         .created = job.created,
         .causes = std::move(causes),
         .pod_names = waiting_pod_names(job),
         .reservation = reserved_start(job)});
  }

  void add_started(const Job& job) {
    std::optional<Millis> last;
    for (const Pod* pod : job.pods) last = std::max(last, pod->object.scheduled);
    if (!last) return;
    snapshot_.started.push_back(
        {keep(job.namespace_name), keep(job.name), index_of(job.queue), job.created, *last});
  }

  const Cluster& cluster_;
  bool with_pods_;
  ClusterSnapshot& snapshot_;
  std::unordered_map<const Queue*, int32_t> queue_indexes_;
  std::vector<int32_t> first_cards_;  ///< The node in hand has one for each chip.
  std::vector<Use> uses_;
  std::string_view last_model_;
};

ClusterSnapshot::ClusterSnapshot(const Cluster& cluster, Depth depth)
    : now(cluster.now()), total(cluster.shown(cluster.total.sums())) {
  Builder(cluster, depth, *this).take();
}

}  // namespace scoria::host
