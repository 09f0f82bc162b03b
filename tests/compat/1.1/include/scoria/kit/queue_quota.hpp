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
    const bool knows_changes = division.only_demand_changed != 0 &&
                               division.struct_size >= SCORIA_SIZE_THROUGH(scoria_divide_args, changed_count);
    moved_.clear();
    if (!knows_changes || !adjust({division.changed, division.changed_count}, shares_, moved_)) {
      shares_.resize(host_.queues().size());
      for (Resources& share : shares_) share.clear();
      work_out(shares_);
      moved_.assign(host_.queues().begin(), host_.queues().end());
    }
    for (const Queue* queue : moved_) {
      convert_to_cards(host_, shares_[queue->index]);
      division.set_share(division.sink, queue, shares_[queue->index].raw());
    }
  }

  Objection claim(const Job& job, Amounts amounts) override { return beyond_share(*job.queue, amounts); }

  /// The root's share is the cluster, and no queue lies outside it.
  const Queue* ancestor_covering(const Job& job, Amounts amounts) override {
    for (const Queue* queue = job.queue->parent; queue != nullptr && queue->parent != nullptr;
         queue = queue->parent) {
      if (covers(*queue, amounts)) return queue;
    }
    return nullptr;
  }

  /// A guarantee also holds for a parent, against everyone outside it.
  bool gives_back(const Job& job, Amounts amounts, const Job& claimant) override {
    for (const Queue* queue = job.queue; !contains(*queue, *claimant.queue); queue = queue->parent) {
      for (const auto [resource, quantity] : amounts) {
        if (Amounts(queue->allocated)[resource] - quantity < limits_.guarantee_of(*queue)[resource])
          return false;
      }
    }
    return true;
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
  /// May update the shares for a change in the demand of these queues, and list the queues whose share it
  /// moves. If it returns false, work_out() is called.
  virtual bool adjust(std::span<const Queue* const> /*changed*/, std::vector<Resources>& /*shares*/,
                      std::vector<const Queue*>& /*moved*/) {
    return false;
  }

  Host host() const { return host_; }

 private:
  static bool exceeds(const Queue& queue, Amount amount) {
    const std::optional<Quantity> share = Amounts(queue.share).find(amount.resource);
    return share && Amounts(queue.allocated)[amount.resource] + amount.quantity > *share;
  }

  /// The claim must be for something that the share names, and stay within it in all that it names.
  static bool covers(const Queue& queue, Amounts amounts) {
    const auto named = [&](Amount amount) { return Amounts(queue.share).find(amount.resource).has_value(); };
    return std::any_of(amounts.begin(), amounts.end(), named) &&
           std::none_of(amounts.begin(), amounts.end(), [&](Amount each) { return exceeds(queue, each); });
  }

  Objection beyond_share(const Queue& queue, Amounts amounts) const {
    if (covers(queue, amounts)) return std::nullopt;
    for (const Amount amount : amounts) {
      if (!exceeds(queue, amount)) continue;
      return concat("it would take queue ", queue.name, " above its share of ",
                    host_.name_of(count_resource_of(host_, amount.resource).value_or(amount.resource)));
    }
    return concat("it asks for nothing that the share of queue ", queue.name, " covers");
  }

  static bool contains(const Queue& ancestor, const Queue& queue) {
    return &ancestor == &queue || (queue.parent != nullptr && contains(ancestor, *queue.parent));
  }

  Host host_;
  QueueLimits limits_;
  std::vector<Resources> shares_;
  std::vector<const Queue*> moved_;
};

}  // namespace scoria
