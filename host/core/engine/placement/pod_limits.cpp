#include "core/engine/placement/pod_limits.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view hard_affinity = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view soft_affinity = "preferredDuringSchedulingIgnoredDuringExecution";

/// Each is tried on every node. Their values are not counted, because those are searched by halves.
size_t count_node_requirements(Value spec) {
  size_t count = spec["nodeSelector"].size();
  const auto add = [&](Value term) {
    count += std::max<size_t>(term["matchExpressions"].size() + term["matchFields"].size(), 1);
  };
  const Value affinity = spec["affinity"]["nodeAffinity"];
  for (const Value term : affinity[hard_affinity]["nodeSelectorTerms"]) add(term);
  for (const Value term : affinity[soft_affinity]) add(term["preference"]);
  return count;
}

/// The affinity terms and spread constraints, each of which is tried on every running pod.
struct PodTerms {
  explicit PodTerms(Value spec) {
    for (const std::string_view name : {"podAffinity", "podAntiAffinity"}) {
      const Value side = spec["affinity"][name];
      for (const Value term : side[hard_affinity]) add(term);
      for (const Value term : side[soft_affinity]) add(term["podAffinityTerm"]);
    }
    for (const Value constraint : spec["topologySpreadConstraints"]) add(constraint);
  }

  void add(Value term) {
    ++terms;
    requirements += term["matchLabelKeys"].size() + term["mismatchLabelKeys"].size();
    for (const Value selector : {term["labelSelector"], term["namespaceSelector"]})
      requirements += selector["matchLabels"].size() + selector["matchExpressions"].size();
  }

  size_t terms = 0;
  size_t requirements = 0;
};

size_t count_volume_claims(Value spec) {
  const Value volumes = spec["volumes"];
  return static_cast<size_t>(std::count_if(volumes.begin(), volumes.end(), [](Value volume) {
    return volume["persistentVolumeClaim"] || volume["ephemeral"];
  }));
}

}  // namespace

SchedulingStatus check_pod_limits(const PodObject& pod) {
  if (!pod.problem.empty()) return must_wait(PendingCause::Refused, "the pod cannot be read: " + pod.problem);
  struct Limit {
    size_t count;
    size_t most;
    std::string_view what;
  };
  const Value root = pod.meta.document.root();
  const Value spec = root["spec"];
  const PodTerms about_pods(spec);
  for (const auto& [count, most, what] : {
           Limit{pod.containers.size(), most_containers, "containers"},
           Limit{root["metadata"]["labels"].size(), 1024, "labels"},
           Limit{spec["tolerations"].size(), 256, "tolerations"},
           Limit{count_node_requirements(spec), 1024, "requirements in its node selector and node affinity"},
           Limit{about_pods.terms, 32, "pod affinity terms and spread constraints"},
           Limit{about_pods.requirements, 128,
                 "requirements in its pod affinity terms and spread constraints"},
           Limit{count_volume_claims(spec), 256, "volume claims"},
           Limit{spec["resourceClaims"].size(), 64, "resource claims"},
       }) {
    if (count > most)
      return must_wait(PendingCause::Refused,
                       concat("the pod has ", count, " ", what, ", and the limit is ", most));
  }
  if (pod.unnumbered.empty()) return {};
  return SchedulingStatus(make_pending_reason(
      PendingCause::Nodes, concat("no node has the resource ", pod.unnumbered.front().name), true));
}

}  // namespace scoria::host
