// Proposes evictions for a waiting job whose queue has used far less than the borrowers in its way.
#pragma once

#include "reclaim_plan.hpp"

namespace scoria::fairshare {

class Reclaimer {
 public:
  /// A job has this long to start in another way, and plans are this far apart.
  static constexpr int64_t pause = 60'000;

  Reclaimer(Host host, const Order& order, int64_t least_run_time)
      : host_(host), order_(order), least_run_time_(least_run_time) {}

  /// Proposes at most one plan, and returns when to look again.
  int64_t review() {
    const int64_t now = host_.cluster().now;
    if (now < next_review_) return next_review_;
    next_review_ = now + pause;
    // Each plan reads every node, so the claims take turns.
    constexpr size_t most_plans = 4;
    std::vector<std::pair<const uint64_t, Claim>*> due;
    int64_t next = never;
    for (auto& entry : claims_.all()) {
      if (entry.second.pods == 0) continue;
      next = std::min(next, entry.second.due);
      if (entry.second.due <= now) due.push_back(&entry);
    }
    std::ranges::stable_sort(due, {}, [](const auto* entry) { return entry->second.due; });
    for (auto* entry : std::span(due).first(std::min(due.size(), most_plans))) {
      // A job that its victims' room did not start lacks something else, so it gets no more.
      const bool proposed = propose_for(entry->first, entry->second);
      entry->second.due = proposed ? never : next_review_;
      if (proposed) break;
    }
    return std::max(next, next_review_);
  }

  Claims& claims() { return claims_; }

 private:
  /// The queue's limits must have room whatever leaves, and a model's too, since the nodes' are not known.
  bool is_within_limits(const Queue& leaf, const Claim& claim) const {
    const Quantity cards = accelerators_in(host_, claim.need);
    for (const Queue* queue = &leaf; queue != nullptr; queue = queue->parent) {
      for (const auto [resource, limit] : Amounts(queue->capability)) {
        const Quantity need = (host_.is_model(resource) ? cards : claim.need[resource]) * claim.pods;
        if (need.positive() && Amounts(queue->allocated)[resource] + need > limit) return false;
      }
    }
    return true;
  }

  bool propose_for(uint64_t job, const Claim& claim) const {
    const auto queues = host_.queues();
    const auto queue =
        std::ranges::find(queues, claim.queue, [](const Queue* each) { return text(each->name); });
    if (queue == queues.end() || !is_within_limits(**queue, claim)) return false;
    const std::vector<Victim> victims =
        ReclaimPlan(host_, claim, VictimRules(host_, order_, **queue, least_run_time_)).find(job);
    for (const Victim& victim : victims) {
      const std::string reason =
          concat("queue ", victim.pods.front()->job->queue->name, " has used over twice as much as queue ",
                 claim.queue, " for its weight, and job ", claim.name, " waits");
      for (const Pod* pod : victim.pods) host_.propose_eviction(*pod, reason);
    }
    return !victims.empty();
  }

  Host host_;
  Claims claims_{host_};
  const Order& order_;
  int64_t least_run_time_;
  int64_t next_review_ = 0;
};

}  // namespace scoria::fairshare
