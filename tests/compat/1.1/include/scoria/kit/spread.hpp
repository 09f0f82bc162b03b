// A pod's topology spread constraints.
#pragma once

#include "scoria/hooks.hpp"
#include "scoria/kit/node_affinity.hpp"
#include "scoria/kit/tolerations.hpp"
#include "scoria/kit/topology.hpp"

namespace scoria {

/// Either the hard or the soft constraints of a pod.
class Spread {
 public:
  enum class Kind { Hard, Soft };

  /// One constraint, as the cluster stands.
  struct Standing {
    DomainCounts counts;
    int32_t max_skew;
    int32_t own;  ///< 1 if the pod itself counts.
    int32_t floor = 0;

    /// By how many pods the node's domain is ahead of the emptiest.
    int32_t lead(uint32_t node) const { return counts.around(node) - floor; }
  };

  static void sign(const Pod& pod, Kind kind, const Namespaces& namespaces, Signature signature) {
    const Value spec = pod.spec;
    bool any = false;
    for (const Value constraint : spec["topologySpreadConstraints"]) {
      if (kind_of(constraint) != kind) continue;
      const PodSelector selector = PodSelector::of_spread(constraint, pod);
      signature.add_text(concat("spread ", selector.identity(), selector.matches(pod, namespaces) ? 1 : 0));
      signature.add(constraint);
      any = true;
    }
    if (!any) return;
    for (const Value part : {spec["nodeSelector"], NodeAffinity::required_by(spec), spec["tolerations"]})
      signature.add(part);
  }

  /// Throws Refusal for a malformed constraint.
  Spread(Surroundings& surroundings, const Pod& pod, Kind kind)
      : cluster_(surroundings.cluster()), affinity_(pod.spec), tolerations_(Value(pod.spec)["tolerations"]) {
    for (const Value constraint : Value(pod.spec)["topologySpreadConstraints"]) {
      if (kind_of(constraint) == kind) constraints_.push_back(read(surroundings, pod, constraint));
    }
  }

  bool empty() const { return constraints_.empty(); }

  /// A node that lacks any constraint's label counts for none.
  bool covers(uint32_t node) const {
    return std::ranges::all_of(constraints_, [node](const Constraint& each) {
      return each.pods.topology->domain_of(node) != Topology::no_domain;
    });
  }

  std::vector<Standing> standings() const {
    std::vector<Standing> all;
    all.reserve(constraints_.size());
    for (const Constraint& constraint : constraints_) {
      Standing standing{DomainCounts(*constraint.pods.topology), constraint.max_skew, constraint.own};
      for (uint32_t node = 0; node < cluster_.node_count; ++node) {
        if (covers(node) && includes(constraint, node))
          standing.counts.add(node, constraint.pods.census->on(node));
      }
      if (standing.counts.domains() >= constraint.min_domains) standing.floor = standing.counts.lowest();
      all.push_back(std::move(standing));
    }
    return all;
  }

 private:
  struct Constraint {
    Neighbours pods;
    int32_t max_skew;
    int32_t min_domains;
    int32_t own;
    bool honours_affinity;
    bool honours_taints;
    std::shared_ptr<NodeMemo<Reason>> exclusions;
  };

  static Kind kind_of(Value constraint) {
    return constraint["whenUnsatisfiable"].text() == "ScheduleAnyway" ? Kind::Soft : Kind::Hard;
  }

  static int32_t positive(Value constraint, std::string_view field) {
    const int32_t number = parse_integer<int32_t>(constraint[field].text()).value_or(0);
    if (number < 1) throw Refusal(concat("a spread constraint's ", field, " must be 1 or more"));
    return number;
  }

  Constraint read(Surroundings& surroundings, const Pod& pod, Value constraint) const {
    const PodSelector selector = PodSelector::of_spread(constraint, pod);
    const Namespaces& namespaces = surroundings.namespaces();
    const Value spec = pod.spec;
    // Unlike in an affinity term, an empty selector counts no pod.
    const auto counts = [selector, &namespaces](const Pod& other) {
      return other.terminating == 0 && !selector.labels().requirements().empty() &&
             selector.matches(other, namespaces);
    };
    Constraint made{.pods = {surroundings.topology(topology_key_of(constraint)),
                             surroundings.census("spread " + selector.identity(), counts)},
                    .max_skew = positive(constraint, "maxSkew"),
                    .min_domains = constraint["minDomains"] ? positive(constraint, "minDomains") : 1,
                    .own = selector.matches(pod, namespaces) ? 1 : 0,
                    .honours_affinity = constraint["nodeAffinityPolicy"].text() != "Ignore",
                    .honours_taints = constraint["nodeTaintsPolicy"].text() == "Honor"};
    // The node affinity may be large, so it is gone through once for each pair of policies.
    const auto alike = std::ranges::find_if(constraints_, [&made](const Constraint& other) {
      return other.honours_affinity == made.honours_affinity && other.honours_taints == made.honours_taints;
    });
    made.exclusions =
        alike != constraints_.end()
            ? alike->exclusions
            : surroundings.verdicts(
                  "spread", {constraint["nodeAffinityPolicy"], constraint["nodeTaintsPolicy"],
                             spec["nodeSelector"], NodeAffinity::required_by(spec), spec["tolerations"]});
    return made;
  }

  bool includes(const Constraint& constraint, uint32_t index) const {
    const auto excluded = [&](const Node& node) {
      return (constraint.honours_affinity && !affinity_.matches(node)) ||
             (constraint.honours_taints && tolerations_.first_obstacle(Value(node.spec)["taints"]));
    };
    return constraint.exclusions->get(index, excluded) == 0;
  }

  const Cluster& cluster_;
  NodeAffinity affinity_;
  Tolerations tolerations_;
  std::vector<Constraint> constraints_;
};

}  // namespace scoria
