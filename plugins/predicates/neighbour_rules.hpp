// The hard rules that depend on the pods of other nodes: affinity, anti-affinity and spread.
#pragma once

#include "anti_affinity_index.hpp"
#include "scoria/kit/spread.hpp"

namespace scoria {

class NeighbourRules {
 public:
  /// The pod's labels stay out of the signature, so that the pods of a StatefulSet share a shape.
  static void sign(const Pod& pod, const Namespaces& namespaces, AntiAffinityIndex& anti_affinities,
                   Signature signature) {
    for (const std::string_view side : {"podAffinity", "podAntiAffinity"}) {
      for (const Value term : required_terms(pod, side)) {
        const PodSelector selector = PodSelector::of_affinity(term, pod);
        anti_affinities.note_selector(selector);
        signature.add_text(concat(side, selector.identity(), selector.matches(pod, namespaces) ? 1 : 0,
                                  topology_key_of(term)));
      }
    }
    anti_affinities.expect(pod);
    for (const auto& terms : anti_affinities.against(pod)) signature.add_text(terms->signature());
    Spread::sign(pod, Spread::Kind::Hard, namespaces, signature);
  }

  NeighbourRules(Host host, Surroundings& surroundings, AntiAffinityIndex& anti_affinities, const Pod& pod)
      : host_(host),
        shunned_by_(anti_affinities.against(pod)),
        spread_(surroundings, pod, Spread::Kind::Hard) {
    std::vector<PodSelector> wanted;
    for (const Value term : required_terms(pod, "podAffinity")) {
      wanted.push_back(PodSelector::of_affinity(term, pod));
      may_be_first_ &= wanted.back().matches(pod, surroundings.namespaces());
    }
    // Only a pod that matches all the terms counts for any.
    const std::shared_ptr<Census> census = wanted.empty() ? nullptr : surroundings.census(std::move(wanted));
    for (const Value term : required_terms(pod, "podAffinity"))
      sought_.push_back({surroundings.topology(topology_key_of(term)), census});
    for (const Value term : required_terms(pod, "podAntiAffinity")) {
      avoided_.push_back({surroundings.topology(topology_key_of(term)),
                          surroundings.census({PodSelector::of_affinity(term, pod)})});
    }
  }

  bool empty() const { return sought_.empty() && avoided_.empty() && shunned_by_.empty() && spread_.empty(); }

  /// Leaves alone the nodes that already have a reason. Those that no eviction cures come first.
  void filter(std::span<const uint32_t> nodes, std::span<Reason> reasons) const {
    const auto refuse = [&](Reason reason, const auto& fails) {
      for (size_t i = 0; i < nodes.size(); ++i) {
        if (reasons[i] == 0 && fails(nodes[i])) reasons[i] = reason;
      }
    };
    const auto refuse_occupied = [&](Reason reason, const DomainCounts& counts) {
      if (counts.domains() > 0) refuse(reason, [&](uint32_t node) { return counts.around(node) > 0; });
    };

    std::vector<DomainCounts> sought;
    sought.reserve(sought_.size());
    for (const Neighbours& term : sought_) sought.push_back(term.count(host_.cluster()));
    const bool first =
        may_be_first_ && std::ranges::all_of(sought, [](const auto& each) { return each.domains() == 0; });
    for (const DomainCounts& counts : sought)
      refuse(lonely_, [&](uint32_t node) { return first ? !counts.covers(node) : counts.around(node) == 0; });

    if (!spread_.empty()) refuse(unlabelled_, [&](uint32_t node) { return !spread_.covers(node); });
    for (const Spread::Standing& each : spread_.standings())
      refuse(skewed_, [&](uint32_t node) { return each.lead(node) + each.own > each.max_skew; });

    for (const Neighbours& term : avoided_) refuse_occupied(near_avoided_, term.count(host_.cluster()));
    for (const auto& terms : shunned_by_) {
      for (const auto& [topology, counts] : terms->owners(host_.cluster())) refuse_occupied(shunned_, counts);
    }
  }

 private:
  Host host_;
  std::vector<Neighbours> sought_;
  bool may_be_first_ = true;  ///< It matches its own affinity, so it can start where no such pod runs yet.
  std::vector<Neighbours> avoided_;
  AntiAffinityIndex::Sets shunned_by_;
  Spread spread_;
  /// Once the last such pod has left, this one may be the first. A Namespace's labels decide whom a term
  /// selects, here and in anti-affinity.
  Reason lonely_ =
      host_.reason("away from the pods that its affinity requires",
                   SCORIA_CURED_BY_PLACEMENT | SCORIA_CURED_BY_DEPARTURE | SCORIA_CURED_BY_OBJECT);
  Reason unlabelled_ = host_.reason("without a label that the pod spreads over", SCORIA_CURED_BY_NODE);
  /// A placement in the emptiest domain raises the floor.
  Reason skewed_ = host_.crowding_reason("where the pod would exceed its maxSkew",
                                         SCORIA_CURED_BY_PLACEMENT | SCORIA_CURED_BY_DEPARTURE);
  Reason near_avoided_ = host_.crowding_reason("near a pod that its anti-affinity avoids",
                                               SCORIA_CURED_BY_DEPARTURE | SCORIA_CURED_BY_OBJECT);
  Reason shunned_ = host_.crowding_reason("near a pod whose anti-affinity avoids it",
                                          SCORIA_CURED_BY_DEPARTURE | SCORIA_CURED_BY_OBJECT);
};

}  // namespace scoria
