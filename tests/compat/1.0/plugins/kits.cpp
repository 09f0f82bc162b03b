// A quota and a predicate on the policy kits. It names every public type and function that they have.
#include "scoria/duration.hpp"
#include "scoria/kit/node_affinity.hpp"
#include "scoria/kit/node_memo.hpp"
#include "scoria/kit/pod_selector.hpp"
#include "scoria/kit/queue_limits.hpp"
#include "scoria/kit/queue_quota.hpp"
#include "scoria/kit/selector.hpp"
#include "scoria/kit/shortfall.hpp"
#include "scoria/kit/spread.hpp"
#include "scoria/kit/tolerations.hpp"
#include "scoria/kit/topology.hpp"

namespace {

using namespace scoria;

Value aversions_of(const Pod& pod) {
  return Value(pod.spec)["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
}

std::optional<int64_t> time_in(Value labels) {
  return parse_duration(labels["time"].text());
}

class Rules : public NodeFilter {
 public:
  Rules(Host host, Surroundings& surroundings, NodeMemo<int64_t>& times_left, const Pod& pod)
      : host_(host),
        cluster_(surroundings.cluster()),
        times_left_(times_left),
        time_needed_(time_in(pod.labels).value_or(0)),
        affinity_(pod.spec),
        tolerations_(Value(pod.spec)["tolerations"]),
        verdicts_(surroundings.verdicts("rules",
                                        {Value(pod.spec)["nodeSelector"], NodeAffinity::required_by(pod.spec),
                                         Value(pod.spec)["tolerations"]})),
        spread_(surroundings, pod, Spread::Kind::Hard) {
    for (const Value term : aversions_of(pod)) {
      aversions_.push_back({.topology = surroundings.topology(topology_key_of(term)),
                            .census = surroundings.census({PodSelector::of_affinity(term, pod)})});
    }
  }

  bool is_volatile() const override { return !spread_.empty() || !aversions_.empty(); }

  void filter(std::span<const uint32_t> nodes, std::span<Reason> reasons) const override {
    for (size_t i = 0; i < nodes.size(); ++i) {
      reasons[i] = verdicts_->get(nodes[i], [this](const Node& node) { return verdict(node); });
      if (reasons[i] == 0) reasons[i] = by_neighbours(nodes[i]);
      const int64_t left =
          times_left_.get(nodes[i], [](const Node& node) { return time_in(node.labels).value_or(0); });
      if (reasons[i] == 0 && left < time_needed_) reasons[i] = host_.reason("with too little time");
    }
  }

 private:
  Reason verdict(const Node& node) const {
    const Value taints = Value(node.spec)["taints"];
    if (!affinity_.matches(node)) return host_.reason("unselected");
    if (const std::optional<Taint> taint = tolerations_.first_obstacle(taints))
      return host_.reason(concat("tainted ", taint->key, "=", taint->value, ":", taint->effect));
    return tolerations_.count_deterrents(taints) > 0 ? host_.reason("reluctant") : Reason{0};
  }

  Reason by_neighbours(uint32_t node) const {
    for (const Spread::Standing& standing : spread_.standings()) {
      if (!spread_.covers(node) || standing.lead(node) + standing.own > standing.max_skew)
        return host_.reason("too far ahead");
    }
    for (const Neighbours& neighbours : aversions_) {
      if (neighbours.count(cluster_).around(node) > 0) return host_.reason("with a rival");
    }
    return 0;
  }

  Host host_;
  const Cluster& cluster_;
  NodeMemo<int64_t>& times_left_;
  int64_t time_needed_;
  NodeAffinity affinity_;
  Tolerations tolerations_;
  std::shared_ptr<NodeMemo<Reason>> verdicts_;
  Spread spread_;
  std::vector<Neighbours> aversions_;
};

class Kits : public QueueQuota, public Predicate, public ObjectObserver, public PlacementObserver {
 public:
  static Description describe() {
    return {.id = "com.example.kits",
            .summary = "Uses every policy kit",
            .implements = {SCORIA_QUEUE_CAPABILITY, SCORIA_QUEUE_GUARANTEE, SCORIA_QUEUE_DESERVED,
                           SCORIA_RULE_NODE_AFFINITY, SCORIA_RULE_TAINTS, SCORIA_RULE_POD_AFFINITY,
                           SCORIA_RULE_TOPOLOGY_SPREAD}};
  }

  Kits(Host services, Value /*arguments*/) : QueueQuota(services) {}

  /// No pod may have more than eight CPUs.
  Objection charge(Request& request) override {
    const Amount need{SCORIA_CPU, Amounts(request.amounts)[SCORIA_CPU]};
    const Quantity most(8000);
    if (need.quantity <= most) return QueueQuota::charge(request);
    const Shortfall shortfall{.need = need,
                              .left = most,
                              .limit = most,
                              .limit_name = "a pod's",
                              .queue = nullptr,
                              .more_nodes_help = false};
    return refuse(host(), request, shortfall, [] { return "the pod"; });
  }

  std::span<const scoria_api_kind> kinds() const override { return {&Namespaces::kind, 1}; }
  void observe_object(const scoria_object_args& change) override { surroundings_.observe_namespace(change); }
  void observe_placement(const scoria_placement_args& placement) override {
    surroundings_.observe_placement(placement);
  }

  bool sign_filter(const Pod& pod, Signature signature) override {
    signature.add_text(text(pod.namespace_name));
    signature.add(pod.labels);
    signature.add(pod.spec);
    Spread::sign(pod, Spread::Kind::Hard, surroundings_.namespaces(), signature);
    return true;
  }
  std::unique_ptr<NodeFilter> prepare_filter(const Pod& pod) override {
    return std::make_unique<Rules>(host(), surroundings_, times_left_, pod);
  }

 private:
  bool follows_demand() const override { return false; }
  void work_out(std::vector<Resources>& shares) override {
    for (const Queue* queue : host().queues()) shares[queue->index].raise_to(queue->deserved);
  }

  Surroundings surroundings_{host()};
  NodeMemo<int64_t> times_left_{host().cluster()};
};

// The plugin needs none of what follows, which only has to compile.

[[maybe_unused]] bool use_selectors(Value value, const Node& node, const Pod& pod,
                                    const scoria_object_args& change) {
  using enum Requirement::Operator;
  LabelSelector labels(value);
  for (const Requirement::Operator relation : {In, NotIn, Exists, DoesNotExist, Gt, Lt})
    labels.require(Requirement("key", "value", relation));
  labels.require(Requirement("key", "value"));
  labels.require(Requirement(value));
  const Requirement first(value, "scopeName");
  const std::vector<Requirement>& all = labels.requirements();
  const std::vector<std::string>& values = first.values();

  Namespaces namespaces;
  const PodSelector pods = PodSelector::of_spread(value, pod);
  const std::vector<std::string>& names = pods.namespace_names();
  return labels.absent() || labels.matches(value) || all.empty() || values.empty() ||
         first.relation() == In || first.holds_in(value) || first.holds_for(first.key()) ||
         NodeSelectorTerm(value).matches(node) || namespaces.observe(change) ||
         namespaces.matches(pods.namespace_labels(), "name") || pods.matches(pod, namespaces) ||
         pods.labels().absent() || names.empty() || pods.identity().empty() ||
         Tolerations(value).tolerate({"key", "value", "NoSchedule"});
}

[[maybe_unused]] int32_t use_topology(Host host, Surroundings& surroundings, const Pod& pod) {
  const Cluster& cluster = host.cluster();
  const PodRevisions revisions;
  const Census::Test any = [](const Pod& /*pod*/) { return true; };
  Census census(cluster, revisions, any);
  Topology topology(cluster, "zone");
  DomainCounts counts(topology);
  counts.add(0, surroundings.census("any", any)->on(0));
  NodeMemo<bool>(cluster).clear();
  if (topology.domain_of(0) == Topology::no_domain || !counts.covers(0)) return counts.domains();
  const Spread::Standing standing = Spread(surroundings, pod, Spread::Kind::Soft).standings().front();
  return DomainCounts(topology, census, cluster.node_count).lowest() + standing.counts.around(0) +
         standing.floor;
}

[[maybe_unused]] bool use_quotas(Host host, QueueQuota& quota, Quota::Request& request,
                                 const scoria_divide_args& division) {
  QueueLimits limits(host);
  limits.refresh();
  quota.divide(division);
  const Job& job = *request.job;
  return limits.check(request, true) || quota.admit(request) || quota.claim(job, request.amounts) ||
         quota.gives_back(job, request.amounts, job) || quota.queue_key(*job.queue) > 0;
}

}  // namespace

SCORIA_EXPORT(Kits)
