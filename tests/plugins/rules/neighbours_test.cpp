// Pod affinity, anti-affinity and topology spread.
#include "plugins/rules/manifests.hpp"

namespace scoria::host {
namespace {

std::string required(std::string_view side, std::string_view terms) {
  return concat("affinity: {", side, ": {requiredDuringSchedulingIgnoredDuringExecution: [", terms, "]}}");
}

std::string seeks(std::string_view terms) {
  return required("podAffinity", terms);
}

std::string avoids(std::string_view terms) {
  return required("podAntiAffinity", terms);
}

class Neighbours : public Zones {
 protected:
  Neighbours() : Zones(config_with({})) {}
};

TEST_F(Neighbours, AffinityCountsOnlyPodsThatMatchAllTerms) {
  run("db", "a1", app("db"));
  run("both", "b1", "labels: {app: db, fast: x}");
  EXPECT_EQ(fitting("", seeks(term("db", "zone"))), "a1 a2 b1");
  EXPECT_EQ(fitting("", seeks(term("db", "host"))), "a1 b1");
  const std::string fast = "{topologyKey: zone, labelSelector: {matchLabels: {fast: x}}}";
  EXPECT_EQ(fitting("", seeks(term("db", "zone") + ", " + fast)), "b1");
}

TEST_F(Neighbours, TheFirstPodThatSeeksItsOwnKindStartsOnAnyLabelledNode) {
  EXPECT_EQ(fitting(app("db"), seeks(term("db", "zone"))), "a1 a2 b1");
  EXPECT_EQ(fitting(app("web"), seeks(term("db", "zone"))), "");
  run("db", "b1", app("db"));
  EXPECT_EQ(fitting(app("db"), seeks(term("db", "zone"))), "b1");
}

TEST_F(Neighbours, AntiAffinityHoldsBothWaysAndFollowsNodeLabels) {
  run("db", "a1", app("db"), avoids(term("web", "zone")));
  EXPECT_EQ(fitting("", avoids(term("db", "zone"))), "b1 bare");
  EXPECT_EQ(fitting(app("web")), "b1 bare");
  EXPECT_EQ(fitting(app("other")), "a1 a2 b1 bare");
  cluster.apply(node_yaml("a1", "cpu: 4", "labels: {zone: b}"));
  EXPECT_EQ(fitting(app("web")), "a2 bare");
  cluster.remove_pod("db");
  EXPECT_EQ(fitting(app("web")), "a1 a2 b1 bare");
}

TEST_F(Neighbours, TermsReachOtherNamespacesByNameOrLabel) {
  run("ml/db", "b1", app("db"));
  const auto with = [&](std::string_view more) { return fitting("", seeks(term("db", "zone", more))); };
  EXPECT_EQ(with(""), "");
  EXPECT_EQ(with("namespaces: [ml]"), "b1");
  EXPECT_EQ(with("namespaceSelector: {}"), "b1");
  EXPECT_EQ(with("namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ml}}"), "b1");
  EXPECT_EQ(with("namespaceSelector: {matchLabels: {team: x}}"), "");
  cluster.apply("{apiVersion: v1, kind: Namespace, metadata: {name: ml, labels: {team: x}}}");
  EXPECT_EQ(with("namespaceSelector: {matchLabels: {team: x}}"), "b1");
  EXPECT_EQ(with("namespaceSelector: {matchExpressions: [{key: team, operator: NotIn, values: [x]}]}"), "");
}

TEST_F(Neighbours, LabelKeysAreMergedUnlessTheServerHasDoneIt) {
  run("old", "a1", "labels: {app: db, v: one}");
  run("new", "b1", "labels: {app: db, v: two}");
  const std::string same = seeks(term("db", "zone", "matchLabelKeys: [v, absent]"));
  EXPECT_EQ(fitting("labels: {v: two}", same), "b1");
  EXPECT_EQ(fitting("labels: {v: two}", seeks(term("db", "zone", "mismatchLabelKeys: [v]"))), "a1 a2");
  EXPECT_EQ(fitting("labels: {v: two}, resourceVersion: '7'", same), "a1 a2 b1");
}

TEST_F(Neighbours, SpreadHeedsSkewMinDomainsAndInclusionPolicies) {
  run("one", "a1", app("web"));
  EXPECT_EQ(fitting(app("web"), spread("web", "zone")), "b1");
  EXPECT_EQ(fitting(app("other"), spread("web", "zone")), "a1 a2 b1");
  const std::string in_a = ", nodeSelector: {zone: a}";
  EXPECT_EQ(fitting(app("web"), spread("web", "zone") + in_a), "a1 a2");
  EXPECT_EQ(fitting(app("web"), spread("web", "zone", "nodeAffinityPolicy: Ignore") + in_a), "");
  EXPECT_EQ(fitting(app("web"), spread("web", "zone", "minDomains: 2") + in_a), "");
  cluster.apply(node_yaml("b1", "cpu: 4", "labels: {zone: b}", "taints: [{key: t, effect: NoSchedule}]"));
  EXPECT_EQ(fitting(app("web"), spread("web", "zone")), "");
  EXPECT_EQ(fitting(app("web"), spread("web", "zone", "nodeTaintsPolicy: Honor")), "a1 a2");
}

TEST_F(Neighbours, AGangsMembersAvoidEachOtherOrHoldNothing) {
  const auto gang = [](int size) {
    return group_yaml("g", concat("minMember: ", size)) +
           pods_yaml("g", size, "cpu: 1", in_group("g") + ", " + app("g"),
                     avoids(term("g", "host")) + ", nodeSelector: {zone: a}");
  };
  EXPECT_THAT(Effect(cluster, gang(3)).bound, IsEmpty());
  EXPECT_THAT(cluster.result("g-0").reason, HasSubstr("2 near a pod that its anti-affinity avoids"));
  given(cluster, gang(2));
  EXPECT_EQ(cluster.result("g-0").node + cluster.result("g-1").node, "a1a2");
}

TEST_F(Neighbours, AMemberThatWasWaitingHeedsTheTermOfOneThatComesLater) {
  given(cluster, group_yaml("g", "minMember: 2") +
                     pod_yaml("worker", "cpu: 1", in_group("g") + ", " + app("worker"), "priority: 1"));
  given(cluster,
        pod_yaml("leader", "cpu: 1", in_group("g"), "priority: 2, " + avoids(term("worker", "zone"))));
  EXPECT_EQ(cluster.result("leader").node, "a1");
  EXPECT_EQ(cluster.result("worker").node, "b1");
}

TEST_F(Neighbours, OnlyATermThatMaySelectAWaitingPodDiscardsShapes) {
  given(cluster, pod_yaml("big", "cpu: 9", app("big")));
  const std::shared_ptr<Shape> shape = cluster.pod("big").shape;
  given(cluster, pods_yaml("web", 2, "cpu: 1", app("web"), avoids(term("web", "host"))));
  EXPECT_EQ(cluster.pod("big").shape, shape);
  EXPECT_FALSE(shape->is_volatile);
  run("shy", "a1", "", avoids(term("big", "host")));
  cluster.settle();
  EXPECT_TRUE(cluster.pod("big").shape->is_volatile);

  cluster.remove_pod("shy");
  given(cluster, pod_yaml("later", "cpu: 9", app("big")));
  EXPECT_FALSE(cluster.pod("later").shape->is_volatile);
}

TEST_F(Neighbours, PreemptionTakesThePodThatIsInTheWay) {
  given(cluster, class_yaml("high", 9) + pod_yaml("bystander", "cpu: 1", "", "nodeName: b1") +
                     pod_yaml("shy", "cpu: 1", "", "nodeName: b1, " + avoids(term("web", "zone"))));
  const Effect effect(
      cluster, pod_yaml("p", "cpu: 1", app("web"), "priorityClassName: high, nodeSelector: {zone: b}"));
  EXPECT_THAT(effect.evicted, ElementsAre("shy"));
  EXPECT_THAT(effect.bound, ElementsAre("p"));
}

TEST_F(Neighbours, APodWaitsUntilItsCompanionRuns) {
  given(cluster, pod_yaml("web", "cpu: 1", "", seeks(term("db", "host"))));
  EXPECT_THAT(cluster.result("web").reason, HasSubstr("4 away from the pods that its affinity requires"));
  given(cluster, pod_yaml("db", "cpu: 1", app("db"), "nodeSelector: {zone: b}"));
  EXPECT_EQ(cluster.result("web").node, "b1");
}

TEST_F(Neighbours, AMalformedTermStopsOnlyItsOwnPod) {
  const std::string odd =
      avoids("{topologyKey: zone, labelSelector: {matchExpressions: [{key: a, operator: Near}]}}");
  run("running", "a1", "", odd);
  given(cluster, pod_yaml("odd", "cpu: 1", "", odd) + pod_yaml("keyless", "cpu: 1", "", seeks("{}")) +
                     pod_yaml("skewless", "cpu: 1", "", "topologySpreadConstraints: [{topologyKey: zone}]"));
  EXPECT_THAT(cluster.result("odd").reason, HasSubstr("unknown operator \"Near\""));
  EXPECT_THAT(cluster.result("keyless").reason, HasSubstr("has no topologyKey"));
  EXPECT_THAT(cluster.result("skewless").reason, HasSubstr("maxSkew must be 1 or more"));
  EXPECT_EQ(fitting(""), "a1 a2 b1 bare");
}

}  // namespace
}  // namespace scoria::host
