// Finds the victims that would let one waiting job fit. It goes by the nodes' sums, since a plugin cannot try
// a placement.
#pragma once

#include "claims.hpp"
#include "victims.hpp"

namespace scoria::fairshare {

class ReclaimPlan {
 public:
  ReclaimPlan(Host host, const Claim& claim, VictimRules rules)
      : host_(host), claim_(claim), rules_(std::move(rules)) {}

  /// It is empty if no victims would do, or if the job lacks something other than room.
  std::vector<Victim> find(uint64_t job) {
    for (uint32_t index = 0; index < std::min<size_t>(host_.cluster().node_count, claim_.nodes->size());
         ++index) {
      const Node* node = host_.cluster().nodes[index];
      if (node == nullptr || node->ready == 0 || (*claim_.nodes)[index] == 0) continue;
      const auto is_its_own = [job](const Pod* pod) { return pod->job != nullptr && pod->job->id == job; };
      // The host is making room for it already.
      if (std::ranges::any_of(pods_on(*node), is_its_own)) return {};
      nodes_.push_back(node);
    }
    Step plan;
    while (!fits(plan)) {
      std::optional<Step> best;
      for (const Node* node : nodes_) {
        std::optional<Step> step = clear_for_one_more(*node, plan);
        if (step && (!best || step->stopped < best->stopped)) best = std::move(step);
      }
      if (!best) return {};
      plan = std::move(*best);
    }
    return plan.stopped <= accelerators_in(host_, claim_.need) * claim_.pods * proportion
               ? std::move(plan.victims)
               : std::vector<Victim>();
  }

 private:
  /// By default the host carries out this many proposals a minute, and half a plan helps nobody.
  static constexpr size_t most_victims = 10;
  /// A plan may stop at most this many times the accelerators that the job needs.
  static constexpr int64_t proportion = 4;

  struct Step {
    std::vector<Victim> victims;
    std::set<const Pod*> gone;
    VictimRules::Taken taken;
    Quantity stopped;
  };

  Quantity size_of(const Node& node, Resource resource) const {
    const std::optional<Resource> count = count_resource_of(host_, resource);
    const Quantity listed(host_.cluster().allocatable[count.value_or(resource)][node.index]);
    if (!count) return listed;
    for (const scoria_inventory* inventory : inventories_of(node)) {
      if (inventory->count_resource != *count || inventory->card_count == 0) continue;
      const std::span cards(inventory->cards, inventory->card_count);
      return Quantity(std::ranges::count_if(cards, &scoria_card::healthy)) * SCORIA_WHOLE_CARD;
    }
    return listed * SCORIA_WHOLE_CARD;
  }

  int64_t copies_on(const Node& node, const std::set<const Pod*>& gone) const {
    int64_t copies = claim_.pods;
    for (const auto [resource, need] : claim_.need) {
      if (!limited_by_cluster(host_, resource) || !need.positive()) continue;
      Quantity free = size_of(node, resource);
      for (const Pod* pod : pods_on(node)) {
        if (pod->terminating == 0 && !gone.contains(pod)) free = free.beyond(Amounts(pod->charge)[resource]);
      }
      copies = std::min(copies, free.units() / need.units());
    }
    return copies;
  }

  bool fits(const Step& plan) const {
    int64_t copies = 0;
    for (const Node* node : nodes_) copies += copies_on(*node, plan.gone);
    return copies >= claim_.pods;
  }

  /// Pods of low priority go first, and then those that would lose the least work.
  const std::vector<Victim>& candidates_on(const Node& node) {
    const auto [entry, added] = candidates_.try_emplace(node.index);
    if (!added) return entry->second;
    for (const Pod* pod : pods_on(node)) {
      if (pod->terminating != 0 || !accelerators_in(host_, pod->charge).positive()) continue;
      if (std::optional<Victim> victim = rules_.victim_with(*pod))
        entry->second.push_back(std::move(*victim));
    }
    std::ranges::sort(entry->second, {}, [](const Victim& victim) {
      const Pod& pod = *victim.pods.front();
      return std::tuple(pod.job->priority, -victim.started, text(pod.uid));
    });
    return entry->second;
  }

  std::optional<Step> clear_for_one_more(const Node& node, const Step& plan) {
    const std::vector<Victim>& candidates = candidates_on(node);
    if (candidates.empty()) return std::nullopt;
    const int64_t before = copies_on(node, plan.gone);
    Step step = plan;
    for (const Victim& victim : candidates) {
      if (step.gone.contains(victim.pods.front()) || !rules_.take(victim, step.taken)) continue;
      step.victims.push_back(victim);
      step.gone.insert(victim.pods.begin(), victim.pods.end());
      step.stopped += accelerators_in(host_, victim.charge);
      if (step.victims.size() > most_victims) break;
      if (copies_on(node, step.gone) > before) return step;
    }
    return std::nullopt;
  }

  Host host_;
  const Claim& claim_;
  VictimRules rules_;
  std::vector<const Node*> nodes_;
  std::map<uint32_t, std::vector<Victim>> candidates_;
};

}  // namespace scoria::fairshare
