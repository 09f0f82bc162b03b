#include "host_ports.hpp"
#include "node_affinity.hpp"
#include "scoria/plugin.hpp"
#include "tolerations.hpp"

namespace {

using namespace scoria;

class NodeRules : public NodeFilter {
 public:
  NodeRules(Host host, const Pod& pod)
      : host_(host),
        affinity_(pod.spec),
        tolerations_(Value(pod.spec)["tolerations"]),
        ports_(host_ports_of(pod)) {}

  void filter(std::span<const uint32_t> nodes, std::span<Reason> reasons) const override {
    for (size_t i = 0; i < nodes.size(); ++i) reasons[i] = verdict(host_.node(nodes[i]));
  }

 private:
  Reason verdict(const Node& node) const {
    const Value spec = node.spec;
    if (!affinity_.matches(node)) return unselected_;
    if (!tolerates_cordon_ && spec["unschedulable"].text() == "true") return cordoned_;
    // The node controller's taint for this follows the condition, and manifests often lack it.
    if (!tolerates_unready_ && node.ready == 0) return unready_;
    if (const std::optional<Taint> taint = tolerations_.first_obstacle(spec["taints"])) {
      return host_.reason(concat("with the untolerated taint ", taint->key));
    }
    return !ports_.empty() && any_taken(ports_, node) ? port_taken_ : Reason{0};
  }

  Host host_;
  NodeAffinity affinity_;
  Tolerations tolerations_;
  std::vector<HostPort> ports_;
  bool tolerates_cordon_ = tolerations_.tolerate({"node.kubernetes.io/unschedulable", "", "NoSchedule"});
  bool tolerates_unready_ = tolerations_.tolerate({"node.kubernetes.io/not-ready", "", "NoSchedule"});
  Reason unselected_ = host_.reason("outside the pod's node selector or affinity");
  Reason cordoned_ = host_.reason("cordoned");
  Reason unready_ = host_.reason("not ready");
  Reason port_taken_ = host_.crowding_reason("with a host port taken");
};

class Predicates : public Predicate {
 public:
  static Description describe() {
    return {.id = "predicates",
            .summary = "Cordons, node selectors and affinity, taints and host ports",
            .implements = {SCORIA_RULE_CORDON, SCORIA_RULE_NODE_AFFINITY, SCORIA_RULE_TAINTS,
                           SCORIA_RULE_HOST_PORTS}};
  }

  Predicates(Host host, Value /*arguments*/) : host_(host) {}

  bool sign_filter(const Pod& pod, Signature signature) override {
    const Value spec = pod.spec;
    signature.add(spec["nodeSelector"]);
    signature.add(NodeAffinity::required_by(spec));
    signature.add(spec["tolerations"]);
    for (const HostPort& port : host_ports_of(pod))
      signature.add_text(concat(port.number, "/", port.protocol, "/", port.address));
    return true;
  }

  std::unique_ptr<NodeFilter> prepare_filter(const Pod& pod) override {
    return std::make_unique<NodeRules>(host_, pod);
  }

 private:
  Host host_;
};

}  // namespace

SCORIA_EXPORT(Predicates)
