// All of a queue quota plugin but the one thing that they differ in: what each queue deserves.
#pragma once

#include "scoria/kit/queue_limits.hpp"
#include "scoria/plugin.hpp"

namespace scoria {

/// Limits are hard. Shares decide the order of queues and who may reclaim from whom, and are lent while
/// unused.
class QueueQuota : public Quota, public Shares, public QueueOrder {
 public:
  explicit QueueQuota(Host host) : host_(host), limits_(host) {}

  Objection admit(Request& request) override { return limits_.check(request, true); }
  Objection charge(Request& request) override { return limits_.check(request, false); }

  void divide(const scoria_divide_args& division) override {
    if (division.only_demand_changed == 0) limits_.refresh();
    if (division.only_demand_changed != 0 && !follows_demand()) return;
    shares_.resize(host_.queues().size());
    for (Resources& share : shares_) share.clear();
    work_out(shares_);
    for (const Queue* queue : host_.queues()) {
      convert_to_cards(host_, shares_[queue->index]);
      division.set_share(division.sink, queue, shares_[queue->index].raw());
    }
  }

  /// The claim must be for something that the share covers, and stay within it in all that it covers.
  Objection claim(const Job& job, Amounts amounts) override {
    const Queue& queue = *job.queue;
    bool covered = false;
    for (const auto [resource, quantity] : amounts) {
      const std::optional<Quantity> share = Amounts(queue.share).find(resource);
      if (share && Amounts(queue.allocated)[resource] + quantity > *share) {
        return concat("it would take queue ", queue.name, " above its share of ",
                      host_.name_of(count_resource_of(host_, resource).value_or(resource)));
      }
      covered |= share.has_value();
    }
    if (covered) return std::nullopt;
    return concat("it asks for nothing that the share of queue ", queue.name, " covers");
  }

  bool gives_back(const Job& job, Amounts amounts, const Job& claimant) override {
    // A guarantee also holds for a parent, against everyone outside it.
    for (const Queue* queue = job.queue; !contains(*queue, *claimant.queue); queue = queue->parent) {
      for (const auto [resource, quantity] : amounts) {
        if (Amounts(queue->allocated)[resource] - quantity < limits_.guarantee_of(*queue)[resource])
          return false;
      }
    }
    bool covered = false;
    for (const auto [resource, share] : Amounts(job.queue->share)) {
      if (!amounts[resource].positive()) continue;
      if (Amounts(job.queue->allocated)[resource] > share) return true;
      covered = true;
    }
    return !covered;
  }

  /// By priority. Then those within their share, by how much of it they use. Then those that borrow, by how
  /// much of the cluster they borrow for their weight.
  int64_t queue_key(const Queue& queue) override {
    const Amounts share = queue.share;
    double used = share.empty() ? 1 : 0;
    double borrowed = 0;
    for (const auto [resource, allocated] : Amounts(queue.allocated)) {
      const std::optional<Quantity> deserved = share.empty() ? Quantity() : share.find(resource);
      if (!deserved) continue;
      used = std::max(used, allocated.fraction_of(*deserved));
      borrowed = std::max(borrowed, allocated.beyond(*deserved).fraction_of(host_.total()[resource]));
    }
    constexpr double one = 1 << 30;
    const double load = std::min(used, 1.0) + std::min(borrowed, 1.0) / std::max(queue.weight, 1);
    return -int64_t{std::max(queue.priority, 0)} * (int64_t{1} << 32) + static_cast<int64_t>(load * one);
  }

 protected:
  /// Fills in the empty shares, by queue index. A chip's count stands for that many whole cards.
  virtual void work_out(std::vector<Resources>& shares) = 0;
  virtual bool follows_demand() const = 0;

  Host host() const { return host_; }

 private:
  static bool contains(const Queue& ancestor, const Queue& queue) {
    return &ancestor == &queue || (queue.parent != nullptr && contains(ancestor, *queue.parent));
  }

  Host host_;
  QueueLimits limits_;
  std::vector<Resources> shares_;
};

}  // namespace scoria
