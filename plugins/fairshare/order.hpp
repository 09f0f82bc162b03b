// Orders sibling queues, and the namespaces of a queue, by their usage. The host caches keys, so they change
// only where it is told.
#pragma once

#include <bit>
#include <set>
#include <utility>

#include "history.hpp"

namespace scoria::fairshare {

constexpr int64_t never = std::numeric_limits<int64_t>::max();

/// Whether the queue's share has room in what it waits for. If that includes accelerators, only they count.
inline bool is_below_share(Host host, const Queue& queue) {
  const Amounts allocated = queue.allocated;
  const Amounts demand = queue.demand;
  const auto is_wanted = [&](Resource resource) { return demand[resource] > allocated[resource]; };
  const bool wants_accelerators = std::any_of(demand.begin(), demand.end(), [&](Amount each) {
    return is_wanted(each.resource) && is_accelerator(host, each.resource);
  });
  bool has_room = false;
  for (const auto [resource, share] : Amounts(queue.share)) {
    if (is_accelerator(host, resource) != wants_accelerators) continue;
    // A waiting pod has no model yet, so it may get any that has room.
    if (!is_wanted(resource) && !host.is_model(resource)) continue;
    if (allocated[resource] >= share && is_wanted(resource)) return false;
    has_room |= allocated[resource] < share;
  }
  return has_room;
}

class Order {
 public:
  using Names = std::set<std::string, std::less<>>;

  /// `sharing` names the queues whose namespaces are ordered, or has "*".
  Order(Host host, History& history, int64_t lookahead, bool among_queues, Names sharing)
      : host_(host),
        history_(history),
        lookahead_(lookahead),
        among_queues_(among_queues),
        sharing_(std::move(sharing)) {}

  /// What a queue holds counts in advance, so that one with little usage does not take all the free room.
  Trend load_of(const Queue& queue, int64_t time) const {
    return history_.trend_of(queue, time + lookahead_).per(std::max(queue.weight, 1));
  }

  /// Priority decides first, then whether the queue is below its share, and then its load.
  int64_t queue_key(const Queue& queue) const {
    if (!among_queues_) return 0;
    // The bits of a float that is not negative rise with it, and are fewer than 32.
    const double load = load_of(queue, keyed_at_).usage;
    const auto bits = std::bit_cast<uint32_t>(static_cast<float>(load > 0 ? load : 0));
    return -int64_t{std::max(queue.priority, 0)} * (int64_t{1} << 32) +
           (is_below_share(host_, queue) ? 0 : int64_t{1} << 31) + bits;
  }

  int64_t job_key(const Job& job) const {
    const QueueAccount* queue = history_.find(*job.queue);
    if (queue == nullptr) return 0;
    const auto space = queue->namespaces.find(text(job.namespace_name));
    return space != queue->namespaces.end() ? space->second.rank : 0;
  }

  /// A pod of this queue has really come or gone.
  void follow(const Queue& queue) {
    constexpr int64_t second = 1000;
    if (now() >= keyed_at_ + second) key_queues_again();
    // The host sorts the queue's whole backlog for new ranks, so a large queue gets them only now and then.
    constexpr int64_t parts = 16;
    QueueAccount* account = history_.find(queue);
    if (account != nullptr && account->drift > account->meter.rate() / parts) rank(queue, *account);
  }

  /// Brings all keys up to date, and returns when time alone would next change the order.
  int64_t review() {
    int64_t next = never;
    for (const Queue* queue : host_.queues()) {
      if (QueueAccount* account = history_.find(*queue)) next = std::min(next, rank(*queue, *account));
      if (among_queues_ && queue->child_count > 1) next = std::min(next, review_children(*queue));
    }
    return next;
  }

  /// The history has been replaced.
  void start_again() {
    key_queues_again();
    for (const Queue* queue : host_.queues()) host_.order_again(queue);
    review();
  }

 private:
  /// Of two that are level, the one that is about to be the higher comes first, so their crossing is seen.
  static std::pair<double, double> rising(Trend trend) { return {trend.usage, -trend.rate}; }

  int64_t now() const { return host_.cluster().now; }

  void key_queues_again() {
    keyed_at_ = now();
    if (among_queues_) host_.order_again();
  }

  /// The first crossing is always one of neighbours.
  template <typename Item>
  int64_t sort_by_usage(std::vector<std::pair<Trend, Item>>& items) const {
    std::ranges::stable_sort(items, {}, [](const auto& item) { return rising(item.first); });
    int64_t first = never;
    for (size_t i = 1; i < items.size(); ++i) {
      if (const std::optional<double> half_lives = items[i - 1].first.passes(items[i].first))
        first = std::min<int64_t>(
            first, now() + std::llround(*half_lives * static_cast<double>(history_.half_life())));
    }
    return first;
  }

  int64_t review_children(const Queue& parent) {
    std::vector<std::pair<Trend, double>> loads;  // Each has its load now, and the one that its key shows.
    loads.reserve(parent.child_count);
    for (const Queue* child : children_of(parent))
      loads.emplace_back(load_of(*child, now()), load_of(*child, keyed_at_).usage);
    const int64_t crossing = sort_by_usage(loads);
    const auto disagree = [](const auto& a, const auto& b) {
      return a.first.usage < b.first.usage && a.second >= b.second;
    };
    if (std::ranges::adjacent_find(loads, disagree) != loads.end()) key_queues_again();
    return crossing;
  }

  /// A namespace without usage has the rank 0, like one that has no account. Returns when the ranks expire.
  int64_t rank(const Queue& queue, QueueAccount& account) {
    if (!sharing_.contains("*") && !sharing_.contains(text(queue.name))) return never;
    std::vector<std::pair<Trend, NamespaceAccount*>> spaces;
    spaces.reserve(account.namespaces.size());
    for (auto& [name, space] : account.namespaces)
      spaces.emplace_back(space.meter.at(now() + lookahead_), &space);
    const int64_t crossing = sort_by_usage(spaces);
    bool changed = false;
    int64_t next_rank = 0;
    double previous = History::negligible;
    for (const auto& [trend, space] : spaces) {
      if (trend.usage > previous) ++next_rank;
      previous = std::max(previous, trend.usage);
      changed |= std::exchange(space->rank, next_rank) != next_rank;
      space->ranked_rate = space->meter.rate();
    }
    account.drift = 0;
    if (changed) host_.order_again(&queue);
    return crossing;
  }

  Host host_;
  History& history_;
  int64_t lookahead_;
  bool among_queues_;
  Names sharing_;
  int64_t keyed_at_ = 0;  ///< All keys of queues are for this one time, since others could not be compared.
};

}  // namespace scoria::fairshare
