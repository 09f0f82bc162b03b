#include "declared_features.hpp"
#include "host_ports.hpp"
#include "neighbour_rules.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

class NodeRules : public NodeFilter {
 public:
  NodeRules(Host host, Surroundings& surroundings, AntiAffinityIndex& anti_affinities, TakenPorts& taken,
            const Pod& pod)
      : host_(host),
        affinity_(pod.spec),
        tolerations_(Value(pod.spec)["tolerations"]),
        verdicts_(surroundings.verdicts("node rules",
                                        {Value(pod.spec)["nodeSelector"], NodeAffinity::required_by(pod.spec),
                                         Value(pod.spec)["tolerations"]})),
        neighbours_(host, surroundings, anti_affinities, pod) {
    for (const std::string_view feature : features_needed_by(pod))
      features_.emplace_back(
          feature, host.reason(concat("whose kubelet lacks the feature ", feature), SCORIA_CURED_BY_NODE));
    const std::vector<HostPort> ports = host_ports_of(pod);
    if (ports.empty()) return;
    port_users_ = surroundings.census("ports " + identity_of(ports), [ports, &taken](const Pod& other) {
      return taken.takes_any(other, ports);
    });
  }

  bool is_volatile() const override { return !neighbours_.empty(); }

  void filter(std::span<const uint32_t> nodes, std::span<Reason> reasons) const override {
    for (size_t i = 0; i < nodes.size(); ++i) {
      reasons[i] = verdicts_->get(nodes[i], [this](const Node& node) { return verdict(node); });
      for (const auto& [feature, lacking] : features_) {
        if (reasons[i] == 0 && !declares(host_.node(nodes[i]), feature)) reasons[i] = lacking;
      }
      if (reasons[i] == 0 && port_users_ && port_users_->on(nodes[i]) > 0) reasons[i] = port_taken_;
    }
    if (is_volatile()) neighbours_.filter(nodes, reasons);
  }

 private:
  Reason verdict(const Node& node) const {
    const Value spec = node.spec;
    if (!affinity_.matches(node)) return unselected_;
    if (!tolerates_cordon_ && spec["unschedulable"].text() == "true") return cordoned_;
    // The node controller's taint for this follows the condition, and manifests often lack it.
    if (!tolerates_unready_ && node.ready == 0) return unready_;
    const std::optional<Taint> taint = tolerations_.first_obstacle(spec["taints"]);
    return taint ? host_.reason(concat("with the untolerated taint ", taint->key), SCORIA_CURED_BY_NODE)
                 : Reason{0};
  }

  Host host_;
  NodeAffinity affinity_;
  Tolerations tolerations_;
  std::shared_ptr<NodeMemo<Reason>> verdicts_;
  NeighbourRules neighbours_;
  std::vector<std::pair<std::string_view, Reason>> features_;
  std::shared_ptr<Census> port_users_;
  bool tolerates_cordon_ = tolerations_.tolerate({"node.kubernetes.io/unschedulable", "", "NoSchedule"});
  bool tolerates_unready_ = tolerations_.tolerate({"node.kubernetes.io/not-ready", "", "NoSchedule"});
  Reason unselected_ = host_.reason("outside the pod's node selector or affinity", SCORIA_CURED_BY_NODE);
  Reason cordoned_ = host_.reason("cordoned", SCORIA_CURED_BY_NODE);
  Reason unready_ = host_.reason("not ready", SCORIA_CURED_BY_NODE);
  Reason port_taken_ = host_.crowding_reason("with a host port taken", SCORIA_CURED_BY_DEPARTURE);
};

class Predicates : public Predicate,
                   public ObjectObserver,
                   public PlacementObserver,
                   public DepartureObserver {
 public:
  static Description describe() {
    return {.id = "predicates",
            .summary =
                "Cordons, node selectors and affinity, taints, host ports, pod affinity and topology spread",
            .implements = {SCORIA_RULE_CORDON, SCORIA_RULE_NODE_AFFINITY, SCORIA_RULE_TAINTS,
                           SCORIA_RULE_HOST_PORTS, SCORIA_RULE_POD_AFFINITY, SCORIA_RULE_TOPOLOGY_SPREAD}};
  }

  Predicates(Host host, Value /*arguments*/) : host_(host) {}

  std::span<const scoria_api_kind> kinds() const override { return {&Namespaces::kind, 1}; }

  void observe_object(const scoria_object_args& change) override {
    if (surroundings_.observe_namespace(change)) anti_affinities_.namespace_relabelled(text(change.name));
  }

  void observe_placement(const scoria_placement_args& placement) override {
    surroundings_.observe_placement(placement);
    anti_affinities_.observe(placement);
    if (placement.trial == 0) taken_ports_.forget(*placement.pod);
  }

  void observe_departure(const Pod& pod) override {
    anti_affinities_.depart(pod);
    taken_ports_.forget(pod);
  }

  bool sign_filter(const Pod& pod, Signature signature) override {
    const Value spec = pod.spec;
    signature.add(spec["nodeSelector"]);
    signature.add(NodeAffinity::required_by(spec));
    signature.add(spec["tolerations"]);
    signature.add_text(identity_of(host_ports_of(pod)));
    for (const std::string_view feature : features_needed_by(pod)) signature.add_text(feature);
    NeighbourRules::sign(pod, surroundings_.namespaces(), anti_affinities_, signature);
    return true;
  }

  std::unique_ptr<NodeFilter> prepare_filter(const Pod& pod) override {
    return std::make_unique<NodeRules>(host_, surroundings_, anti_affinities_, taken_ports_, pod);
  }

 private:
  Host host_;
  TakenPorts taken_ports_;
  Surroundings surroundings_{host_};
  AntiAffinityIndex anti_affinities_{host_, surroundings_};
};

}  // namespace

SCORIA_EXPORT(Predicates)
