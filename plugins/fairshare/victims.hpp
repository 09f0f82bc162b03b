// Says whose pods history may take back, and for whom.
#pragma once

#include "order.hpp"
#include "scoria/duration.hpp"

namespace scoria::fairshare {

/// A gang goes whole, and the pods of any other job go one by one.
struct Victim {
  std::vector<const Pod*> pods;
  Resources charge;
  int64_t started = never;
};

class VictimRules {
 public:
  /// What the victims chosen so far hold, for each queue and all below it.
  using Taken = std::map<const Queue*, Resources>;

  VictimRules(Host host, const Order& order, const Queue& claimant, int64_t least_run_time)
      : host_(host), order_(order), claimant_(claimant), least_run_time_(least_run_time) {}

  /// Returns the pods that would go with this one, unless its queue or its own marks protect it.
  std::optional<Victim> victim_with(const Pod& pod) {
    if (pod.job == nullptr || !owes(*pod.job->queue) || is_pinned(Value(pod.job->object)))
      return std::nullopt;
    Victim victim;
    const Pod* const alone = &pod;
    for (const Pod* member : pod.job->min_member > 1 ? pods_of(*pod.job) : std::span(&alone, 1)) {
      if (member->node == nullptr || member->terminating != 0) continue;
      if (is_pinned(Value(member->object))) return std::nullopt;
      victim.pods.push_back(member);
      victim.charge.add(member->charge);
      victim.started = std::min(victim.started, member->scheduled);
    }
    if (victim.pods.empty() || victim.started > host_.cluster().now - protection_in(*pod.job->queue))
      return std::nullopt;
    return victim;
  }

  /// Adds the victim to `taken` if it is borrowed at each level, and no guarantee is broken without it.
  bool take(const Victim& victim, Taken& taken) const {
    const Queue* leaf = victim.pods.front()->job->queue;
    const Queue* top = branch_of(*leaf, claimant_);
    for (const Queue* queue = leaf; queue != top->parent; queue = queue->parent) {
      if (!can_spare(*queue, victim.charge, taken[queue], queue == top)) return false;
    }
    for (const Queue* queue = leaf; queue != top->parent; queue = queue->parent)
      taken[queue].add(victim.charge);
    return true;
  }

 private:
  /// Without a margin, two queues would take the room from each other after every minimum run time.
  static constexpr double margin = 2;

  static bool is_pinned(Value object) {
    constexpr std::string_view key = "volcano.sh/preemptable";
    const Value mark = object["metadata"]["annotations"][key];
    const Value either = mark ? mark : object["metadata"]["labels"][key];
    return either && either.boolean() != true;
  }

  static bool is_within(const Queue& queue, const Queue& ancestor) {
    return &queue == &ancestor || (queue.parent != nullptr && is_within(*queue.parent, ancestor));
  }

  /// Returns the queue, or the one above it, whose sibling has the other. It is null if there is none.
  static const Queue* branch_of(const Queue& queue, const Queue& other) {
    if (queue.parent == nullptr || is_within(other, queue) || is_within(queue, other)) return nullptr;
    return is_within(other, *queue.parent) ? &queue : branch_of(*queue.parent, other);
  }

  bool owes(const Queue& queue) {
    const auto [known, added] = owing_.try_emplace(&queue);
    const Queue* theirs = added ? branch_of(queue, claimant_) : nullptr;
    if (theirs == nullptr || Value(queue.object)["spec"]["reclaimable"].boolean() == false)
      return known->second;
    const Queue& ours = *branch_of(claimant_, queue);
    const int64_t now = host_.cluster().now;
    known->second = theirs->priority <= ours.priority &&
                    order_.load_of(*theirs, now).usage > margin * order_.load_of(ours, now).usage;
    return known->second;
  }

  /// The host would drop a proposal that comes too soon, and leave the other victims evicted in vain.
  int64_t protection_in(const Queue& leaf) const {
    int64_t longest = least_run_time_;
    for (const Queue* queue = &leaf; queue != nullptr; queue = queue->parent) {
      const Value stated = Value(queue->object)["metadata"]["annotations"]["scoria/min-run-time"];
      longest = std::max(longest, parse_duration(trim(stated.text())).value_or(0));
    }
    return longest;
  }

  bool can_spare(const Queue& queue, Amounts charge, Amounts taken, bool faces_claimant) const {
    Resources guarantee{Amounts(queue.guarantee)};
    convert_to_cards(host_, guarantee);
    bool is_named = false;
    bool is_above = false;
    bool falls_below = false;
    for (const auto [resource, amount] : charge) {
      const Quantity held = Amounts(queue.allocated)[resource] - taken[resource];
      if (guarantee[resource].positive() && held - amount < guarantee[resource]) return false;
      const std::optional<Quantity> share = Amounts(queue.share).find(resource);
      if (!share || !is_accelerator(host_, resource)) continue;
      is_named = true;
      is_above |= held > *share;
      falls_below |= held - amount < *share;
    }
    // A queue that falls below its share would be served first, and get the same room back.
    if (faces_claimant && falls_below && !is_below_share(host_, *branch_of(claimant_, queue))) return false;
    return is_above || !is_named;
  }

  Host host_;
  const Order& order_;
  const Queue& claimant_;
  int64_t least_run_time_;
  std::map<const Queue*, bool> owing_;
};

}  // namespace scoria::fairshare
