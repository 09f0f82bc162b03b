#include "reports.hpp"
#include "scoria/kit/forbidden_kinds.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;
using namespace scoria::numa;

std::string_view policy_word(const Pod& pod) {
  const std::string_view word = Value(pod.annotations)[policy_key].text();
  return word == "none" ? "" : word;
}

void sign(const Demand& demand, Signature signature) {
  for (const auto& [ask, lasts] : demand.containers()) {
    signature.add_text(lasts ? "lasting" : "init");
    for (const auto& [resource, amount] : ask) signature.add_text(concat(resource, "=", amount.units()));
  }
}

Admission::Outcome admit(const Report& report, Pools pools, const Demand& demand) {
  return Admission(report, pools).take(demand);
}

class AlignmentFilter : public NodeFilter {
 public:
  AlignmentFilter(Host host, const Reports& reports, const Pod& pod, bool may_list)
      : host_(host),
        reports_(reports),
        demand_(host, pod),
        policy_(read_policy(policy_word(pod), concat("the annotation ", policy_key))),
        unreported_(host.reason(may_list ? "without a NUMA report"
                                         : "without a NUMA report that the scheduler may list")) {}

  void filter(std::span<const uint32_t> nodes, std::span<Reason> reasons) const override {
    for (size_t i = 0; i < nodes.size(); ++i) reasons[i] = verdict(host_.node(nodes[i]));
  }

 private:
  Reason verdict(const Node& node) const {
    const NodeZones* zones = reports_.of(node);
    if (zones == nullptr) return policy_ == Policy::None ? Reason{0} : unreported_;
    const Report& report = zones->report();
    if (!report.readable) return unreadable_;
    if (policy_ != Policy::None) {
      if (report.policy != policy_) return other_policy_;
      if (demand_.peak().contains("cpu") && !report.pools.contains("cpu")) return unpinned_;
    }
    if (report.policy == Policy::None || report.policy == Policy::BestEffort) return 0;
    if (admit(report, zones->pools(host_, node), demand_).admitted) return 0;
    Pools empty = report.pools;
    for (auto& [resource, pool] : empty) pool.free = pool.allocatable;
    return admit(report, std::move(empty), demand_).admitted ? crowded_ : misshapen_;
  }

  Host host_;
  const Reports& reports_;
  Demand demand_;
  Policy policy_;
  Reason unreported_;
  Reason unreadable_ = host_.reason("with an unreadable NUMA report");
  Reason other_policy_ = host_.reason("with another NUMA policy");
  Reason unpinned_ = host_.reason("without the static cpu policy");
  Reason misshapen_ = host_.reason("with NUMA nodes that could never align the pod");
  Reason crowded_ = host_.crowding_reason("with too little free within its NUMA nodes");
};

class AlignmentScore : public NodeScore {
 public:
  AlignmentScore(Host host, const Reports& reports, const Pod& pod)
      : host_(host), reports_(reports), demand_(host, pod) {}

  void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const override {
    for (size_t i = 0; i < nodes.size(); ++i) {
      const Node& node = host_.node(nodes[i]);
      const NodeZones* zones = reports_.of(node);
      const int used = zones == nullptr
                           ? 0
                           : std::popcount(admit(zones->report(), zones->pools(host_, node), demand_).zones);
      scores[i] = used == 0 ? 0 : to_score(1.0 / used);
    }
  }

 private:
  Host host_;
  const Reports& reports_;
  Demand demand_;
};

class NumaAware : public Predicate, public Scorer, public ObjectObserver, public PlacementObserver {
 public:
  static Description describe() {
    return {.id = "numa-aware",
            .summary = "Keeps pods off nodes whose kubelet could not align their cpus, memory and devices",
            .implements = {SCORIA_RULE_NUMA_POLICY}};
  }

  NumaAware(Host host, Value /*arguments*/) : host_(host), reports_(host) {}

  std::span<const scoria_api_kind> kinds() const override { return report_kinds; }

  Selection selection(uint32_t kind) const override {
    if (kind == resource_topology_kind) return {.fields = {"topologyPolicies", "attributes", "zones"}};
    return {.fields = {"spec"}};
  }

  void observe_object(const scoria_object_args& change) override { reports_.observe(change); }
  void observe_placement(const scoria_placement_args& placement) override { reports_.observe(placement); }

  void observe_access(const scoria_access_args& access) override {
    forbidden_.observe(*this, access);
    host_.invalidate();
  }

  /// The kubelet holds every pod to its policy, so one that names none is checked too.
  bool sign_filter(const Pod& pod, Signature signature) override {
    const Demand demand(host_, pod);
    signature.add_text(policy_word(pod));
    sign(demand, signature);
    return !demand.empty() || !policy_word(pod).empty();
  }

  std::unique_ptr<NodeFilter> prepare_filter(const Pod& pod) override {
    return std::make_unique<AlignmentFilter>(host_, reports_, pod, !forbidden_.objection());
  }

  bool sign_score(const Pod& pod, Signature signature) override {
    if (policy_word(pod).empty()) return false;
    sign(Demand(host_, pod), signature);
    return true;
  }

  std::unique_ptr<NodeScore> prepare_score(const Pod& pod) override {
    return std::make_unique<AlignmentScore>(host_, reports_, pod);
  }

 private:
  Host host_;
  Reports reports_;
  ForbiddenKinds forbidden_;
};

}  // namespace

SCORIA_EXPORT(NumaAware)
