// What the reasons of volatile filters say could cure them, and the cures that are easy to overlook.
#include "plugins/rules/cures.hpp"
#include "plugins/rules/manifests.hpp"

namespace scoria::host {
namespace {

class Hints : public Zones {
 protected:
  Hints() : Zones(config_with({"volumes", "nodegroup"}) + "args = { strict = false }\n") {}

  static std::string requiring(std::string_view side, std::string_view name, std::string_view more = "") {
    return concat("affinity: {", side, ": {requiredDuringSchedulingIgnoredDuringExecution: [",
                  term(name, "zone", more), "]}}");
  }
};

TEST_F(Hints, EachReasonSaysWhatCouldCureIt) {
  given(cluster, node_yaml("tainted", "cpu: 4", "", "taints: [{key: k, effect: NoSchedule}]") +
                     pod_yaml("p", "", "", "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]"));
  for (const auto& [words, cures] : std::initializer_list<std::pair<std::string_view, std::string_view>>{
           {"outside the pod's node selector", "node"},
           {"cordoned", "node"},
           {"not ready", "node"},
           {"with the untolerated taint k", "node"},
           {"with a host port taken", "departure"},
           {"that its affinity requires", "departure placement object"},
           {"that the pod spreads over", "node"},
           {"exceed its maxSkew", "departure placement"},
           {"that its anti-affinity avoids", "departure object"},
           {"whose anti-affinity avoids it", "departure object"},
           {"the queue's unreadable", "node"},
           {"in no node group", "node"},
           {"outside the queue's node groups", "node"},
           {"where the queue is at its limit", "departure"},
           {"volume claim default/c, which does not exist", "object"},
           {"outside a volume's node affinity", "object"},
           {"outside a volume's zone", "object"},
           {"its ReadWriteOncePod claim", "departure object"},
           {"at the limit of attached volumes", "departure placement object"},
           {"other than the node selected", "departure placement object"},
           {"outside the chosen volume's node affinity", "departure placement object"},
           {"without an available volume", "departure placement object"},
           {"allowedTopologies", "departure placement object"},
           {"too little storage capacity", "departure placement object"},
       }) {
    EXPECT_EQ(cures_of(cluster, words), cures) << words;
  }
}

TEST_F(Hints, TheLastPeersDepartureCuresAffinity) {
  run("peer", "b1", app("web"));
  given(cluster,
        pod_yaml("p", "", app("web"), "nodeSelector: {zone: a}, " + requiring("podAffinity", "web")));
  EXPECT_THAT(cluster.result("p").reason, HasSubstr("that its affinity requires"));
  cluster.remove_pod("peer");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("p"));
}

TEST_F(Hints, APlacementElsewhereOrAPodThatBeginsToTerminateCuresTheSkew) {
  const std::string spec = "nodeSelector: {zone: a}, " + spread("web", "zone", "nodeAffinityPolicy: Ignore");
  run("old", "a1", app("web"));
  given(cluster, pods_yaml("p", 2, "", app("web"), spec));
  EXPECT_THAT(cluster.result("p-0").reason, HasSubstr("exceed its maxSkew"));
  run("other", "b1", app("web"));
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("p-0"));
  run("old", "a1", app("web") + ", deletionTimestamp: '2030-01-01T00:00:00Z'");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("p-1"));
}

TEST_F(Hints, ANamespacesLabelsCureAntiAffinity) {
  const auto labelled = [](std::string_view team) {
    return concat("---\n{apiVersion: v1, kind: Namespace, metadata: {name: far, labels: {team: ", team,
                  "}}}\n");
  };
  run("far/rival", "a1", app("db"));
  given(cluster, labelled("red") + pod_yaml("p", "", "",
                                            "nodeSelector: {zone: a}, " +
                                                requiring("podAntiAffinity", "db",
                                                          "namespaceSelector: {matchLabels: {team: red}}")));
  EXPECT_THAT(cluster.result("p").reason, HasSubstr("that its anti-affinity avoids"));
  EXPECT_THAT(Effect(cluster, labelled("blue")).bound, ElementsAre("p"));
}

}  // namespace
}  // namespace scoria::host
