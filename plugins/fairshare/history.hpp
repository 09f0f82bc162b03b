// The usage of each queue and of its namespaces, which follows the pods that hold room.
#pragma once

#include <map>
#include <unordered_map>

#include "costs.hpp"

namespace scoria::fairshare {

struct NamespaceAccount {
  explicit NamespaceAccount(int64_t half_life) : meter(half_life) {}

  Meter meter;
  int64_t rank = 0;         ///< The host has this as the key of its jobs.
  int64_t ranked_rate = 0;  ///< This was its rate when it got that rank.
};

/// It covers the queue's own pods, and not those of the queues below.
struct QueueAccount {
  explicit QueueAccount(int64_t half_life) : meter(half_life) {}

  Meter meter;
  std::map<std::string, NamespaceAccount, std::less<>> namespaces;
  int64_t drift = 0;  ///< How far the namespaces' rates have moved in all, since they were ranked.
};

/// One account's usage at some time. It is the queue's own if the namespace is empty.
struct Entry {
  std::string_view queue;
  std::string_view namespace_name;
  double usage;
};

class History {
 public:
  History(Host host, int64_t half_life, Costs costs)
      : host_(host), half_life_(half_life), costs_(std::move(costs)) {}

  int64_t half_life() const { return half_life_; }

  /// No time passes within a search, so a trial needs no special care.
  void place(const Pod& pod) {
    const int64_t rate = pod.job != nullptr ? costs_.rate_of(pod.charge) : 0;
    if (rate == 0) return;
    QueueAccount& queue = open(queues_, text(pod.job->queue->name));
    const Run run{&queue, &open(queue.namespaces, text(pod.namespace_name)), rate};
    if (runs_.emplace(&pod, run).second) post(run, rate);
  }

  void unplace(const Pod& pod) {
    if (const auto entry = runs_.extract(&pod)) post(entry.mapped(), -entry.mapped().rate);
  }

  bool is_idle() const { return runs_.empty(); }

  QueueAccount* find(const Queue& queue) {
    const auto entry = queues_.find(text(queue.name));
    return entry != queues_.end() ? &entry->second : nullptr;
  }

  /// Includes the queues that are below it now, so a team that changes its parent takes its usage along.
  Trend trend_of(const Queue& queue, int64_t time) const {
    const auto entry = queues_.find(text(queue.name));
    Trend sum = entry != queues_.end() ? entry->second.meter.at(time) : Trend();
    for (const Queue* child : children_of(queue)) sum += trend_of(*child, time);
    return sum;
  }

  /// Starts again from the usage at an earlier time, and adds what the running pods have used since. Nothing
  /// is assumed of pods that have ended meanwhile.
  void rebuild(std::span<const Entry> entries, int64_t since) {
    runs_.clear();
    queues_.clear();
    const double left = Trend{1, 0}.after(half_lives_since(since)).usage;
    for (const Entry& entry : entries) {
      QueueAccount& queue = open(queues_, entry.queue);
      Meter& meter =
          entry.namespace_name.empty() ? queue.meter : open(queue.namespaces, entry.namespace_name).meter;
      meter.add_usage(entry.usage * left, now());
    }
    for (const Node* node : std::span(host_.cluster().nodes, host_.cluster().node_count)) {
      for (const Pod* pod : node != nullptr ? pods_on(*node) : std::span<const Pod* const>())
        place_since(*pod, std::max(pod->scheduled, since));
    }
  }

  /// The queues come first, and then the namespaces, each with the highest usage foremost.
  std::vector<Entry> entries() const {
    std::vector<Entry> list;
    for (const auto& [name, queue] : queues_) {
      list.push_back({name, "", queue.meter.at(now()).usage});
      for (const auto& [namespace_name, account] : queue.namespaces)
        list.push_back({name, namespace_name, account.meter.at(now()).usage});
    }
    std::erase_if(list, [](const Entry& entry) { return entry.usage < negligible; });
    std::ranges::stable_sort(
        list, {}, [](const Entry& entry) { return std::pair(!entry.namespace_name.empty(), -entry.usage); });
    return list;
  }

  /// Namespaces and queues come and go.
  void close_spent_accounts() {
    const auto is_spent = [this](const auto& entry) {
      return entry.second.meter.rate() == 0 && entry.second.meter.at(now()).usage < negligible;
    };
    for (auto& [name, queue] : queues_) {
      std::erase_if(queue.namespaces,
                    [&](const auto& entry) { return entry.second.rank == 0 && is_spent(entry); });
    }
    std::erase_if(queues_,
                  [&](const auto& entry) { return entry.second.namespaces.empty() && is_spent(entry); });
  }

  static constexpr double negligible = 1e-9;

 private:
  struct Run {
    QueueAccount* queue;
    NamespaceAccount* space;
    int64_t rate;
  };

  int64_t now() const { return host_.cluster().now; }
  double half_lives_since(int64_t time) const {
    return static_cast<double>(std::max<int64_t>(now() - time, 0)) / static_cast<double>(half_life_);
  }

  template <typename Accounts>
  typename Accounts::mapped_type& open(Accounts& accounts, std::string_view name) const {
    const auto known = accounts.find(name);
    return (known != accounts.end() ? known : accounts.try_emplace(std::string(name), half_life_).first)
        ->second;
  }

  void post(const Run& run, int64_t change) const {
    NamespaceAccount& space = *run.space;
    run.queue->drift -= std::abs(space.meter.rate() - space.ranked_rate);
    space.meter.add(change, now());
    run.queue->meter.add(change, now());
    run.queue->drift += std::abs(space.meter.rate() - space.ranked_rate);
  }

  void place_since(const Pod& pod, int64_t start) {
    place(pod);
    const auto entry = runs_.find(&pod);
    if (entry == runs_.end()) return;
    const Run& run = entry->second;
    const double usage =
        Trend{0, static_cast<double>(run.rate) / rate_unit}.after(half_lives_since(start)).usage;
    run.queue->meter.add_usage(usage, now());
    run.space->meter.add_usage(usage, now());
  }

  Host host_;
  int64_t half_life_;
  Costs costs_;
  std::map<std::string, QueueAccount, std::less<>> queues_;
  std::unordered_map<const Pod*, Run> runs_;  ///< The addresses only tell pods apart, and are never read.
};

}  // namespace scoria::fairshare
