// Gangs, phases, order, binds that fail, and the rules for where a pod may run.
#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

TEST(Gang, StartsWholeOrHoldsNothing) {
  TestCluster cluster(config_with({}));
  EXPECT_THAT(Effect(cluster, node_yaml("a", "cpu: 2") + gang_yaml("g", 4, "cpu: 1", "minMember: 3")).bound,
              IsEmpty());
  EXPECT_EQ(cluster.result("g-3").reason,
            "gang of 3 has room for 2: 0 of 1 nodes fit: 1 with less than 1 cpu free; it needs 3 cpu in all, "
            "with 2 free");
  EXPECT_TRUE(cluster.pod("g-0").pending_reason->more_nodes_help);
  EXPECT_TRUE(cluster.node("a").used.sums().empty());

  cluster.apply(node_yaml("b", "cpu: 2"));
  const std::vector<Decision> decisions = cluster.settle();
  ASSERT_EQ(decisions.size(), 2);
  EXPECT_EQ(decisions[0].binds.size(), 3);
}

TEST(Gang, SmallMembersDoNotTakeTheOnlyNodeOfALargeOne) {
  TestCluster cluster(config_with({}));
  const Effect effect(cluster, node_yaml("large", "cpu: 4") + node_yaml("small", "cpu: 1") +
                                   group_yaml("g", "minMember: 2") +
                                   pod_yaml("launcher", "cpu: 1", in_group("g")) +
                                   pod_yaml("worker", "cpu: 4", in_group("g")));
  EXPECT_THAT(effect.bound, ElementsAre("launcher", "worker"));
}

TEST(Gang, WaitsForItsGroupItsPodsAndTheirGates) {
  TestCluster cluster(config_with({}));
  given(cluster, node_yaml("a", "cpu: 2") + pod_yaml("first", "cpu: 1", in_group("g")));
  EXPECT_EQ(cluster.result("first").reason, "PodGroup default/g does not exist");
  given(cluster, group_yaml("g", "minMember: 2") +
                     pod_yaml("second", "cpu: 1", in_group("g"), "schedulingGates: [{name: x}]"));
  EXPECT_EQ(cluster.result("first").reason, "gang of 2 has only 1 of its pods ready to place");
  EXPECT_EQ(cluster.result("second").reason, "the pod has scheduling gates");
  EXPECT_THAT(Effect(cluster, pod_yaml("second", "cpu: 1", in_group("g"))).bound,
              ElementsAre("first", "second"));
}

TEST(Gang, AnOwnersAnnotationMakesOneAndTheControllersGroupIsTheSameJob) {
  TestCluster cluster(config_with({}));
  const std::string owned =
      "ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: r, uid: u, controller: true}]";
  cluster.simulation().apply(OwnerObject{"default", "u", 2});
  EXPECT_THAT(Effect(cluster, node_yaml("a", "cpu: 2") + pod_yaml("first", "cpu: 1", owned)).bound,
              IsEmpty());
  EXPECT_THAT(Effect(cluster, pod_yaml("second", "cpu: 1", owned + ", " + in_group("podgroup-u"))).bound,
              ElementsAre("first", "second"));
  given(cluster, group_yaml("podgroup-u", "minMember: 2, minResources: {cpu: 2}"));
  EXPECT_EQ(cluster.job("podgroup-u").phase, GroupPhase::Running);
  EXPECT_EQ(cluster.pod("first").job, &cluster.job("podgroup-u"));
}

TEST(Gang, ACoschedulingGroupIsJoinedByLabel) {
  TestCluster cluster(config_with({}));
  const std::string member = "labels: {scheduling.x-k8s.io/pod-group: g}";
  given(cluster, node_yaml("a", "cpu: 2") + pod_yaml("first", "cpu: 1", member) +
                     "---\n{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: g}, "
                     "spec: {minMember: 2}}\n");
  EXPECT_EQ(cluster.result("first").fate, Fate::Pending);
  EXPECT_THAT(Effect(cluster, pod_yaml("second", "cpu: 1", member)).bound, ElementsAre("first", "second"));
}

/// One member is bound, and the other's bind has failed.
class HalfBound : public testing::Test {
 protected:
  void SetUp() override {
    cluster.answers_binds = false;
    given(cluster, node_yaml("a", "cpu: 2") + gang_yaml("g", 2, "cpu: 1", "minMember: 2"));
    cluster.simulation().apply(BindSucceeded{cluster.pod("g-0").object.meta.uid});
    cluster.simulation().apply(BindFailed{cluster.pod("g-1").object.meta.uid, "denied"});
    cluster.answers_binds = true;
    ASSERT_THAT(Effect(cluster).bound, IsEmpty());
    ASSERT_EQ(cluster.result("g-1").reason, "binding to node a failed: denied");
  }

  TestCluster cluster{config_with({})};
};

TEST_F(HalfBound, IsCompletedAfterAPause) {
  cluster.advance(1'000);
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("g-1"));
  cluster.advance(600'000);
  EXPECT_THAT(Effect(cluster).evicted, IsEmpty());
}

TEST_F(HalfBound, IsRolledBackIfItCannotBe) {
  given(cluster, pod_yaml("intruder", "cpu: 1", "", "nodeName: a, schedulerName: other"));
  cluster.advance(119'000);
  EXPECT_THAT(Effect(cluster).evicted, IsEmpty());
  cluster.advance(1'000);
  EXPECT_THAT(Effect(cluster).evicted, ElementsAre("g-0"));
}

TEST(Phase, FollowsThePodsAndAGangThatHasRunIsNeverRolledBack) {
  TestCluster cluster(config_with({}));
  const auto member = [](std::string_view name, std::string_view phase) {
    return with_phase(pod_yaml(name, "cpu: 1", in_group("g"), "nodeName: a"), phase);
  };
  given(cluster, node_yaml("a", "cpu: 2") + group_yaml("g", "minMember: 2"));
  EXPECT_EQ(cluster.job("g").phase, GroupPhase::Inqueue);
  given(cluster, member("x", "Running") + member("y", "Running"));
  EXPECT_EQ(cluster.job("g").phase, GroupPhase::Running);

  cluster.remove_pod("y");
  cluster.settle();
  cluster.advance(600'000);
  EXPECT_THAT(Effect(cluster).evicted, IsEmpty());
  EXPECT_EQ(cluster.job("g").phase, GroupPhase::Unknown);

  given(cluster, member("x", "Succeeded") + member("z", "Failed"));
  EXPECT_EQ(cluster.job("g").phase, GroupPhase::Completed);
  EXPECT_TRUE(cluster.node("a").pods.empty());
  cluster.remove_pod("x");
  cluster.remove_pod("z");
  cluster.settle();
  EXPECT_EQ(cluster.job("g").phase, GroupPhase::Completed);
  given(cluster, pod_yaml("again", "cpu: 1", in_group("g")));
  EXPECT_EQ(cluster.job("g").phase, GroupPhase::Inqueue);
}

TEST(Order, PriorityThenDeadlineThenShareThenAge) {
  TestCluster cluster(config_with({"sla", "drf"}));
  const std::string hurried =
      "---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: hurried, "
      "annotations: "
      "{sla-waiting-time: 1m}}, spec: {minMember: 1}}\n";
  const Effect effect(cluster, node_yaml("a", "cpu: 20") + gang_yaml("wide", 2, "cpu: 3", "minMember: 1") +
                                   gang_yaml("slim", 4, "cpu: 1", "minMember: 1") + hurried +
                                   pod_yaml("hurried", "cpu: 1", in_group("hurried")) +
                                   pod_yaml("high", "cpu: 1", "", "priority: 1"));
  EXPECT_THAT(effect.bound,
              ElementsAre("high", "hurried", "wide-0", "slim-0", "slim-1", "slim-2", "wide-1", "slim-3"));
}

TEST(Scores, SpreadOrPack) {
  for (const char* limits : {"cpu: 1, memory: 1Gi", ""}) {
    TestCluster spread(config_with({"nodeorder"}));
    TestCluster packed(config_with({"binpack"}));
    for (TestCluster* cluster : {&spread, &packed}) {
      given(*cluster, node_yaml("a", "cpu: 4, memory: 4Gi") + node_yaml("b", "cpu: 4, memory: 4Gi") +
                          pods_yaml("p", 2, limits));
    }
    EXPECT_EQ(spread.result("p-1").node, "b");
    EXPECT_EQ(packed.result("p-1").node, "a");
  }
}

TEST(Actions, BackfillAloneTakesPodsThatRequestNothing) {
  TestCluster cluster(config_with({}, "actions = ['allocate']"));
  given(cluster, node_yaml("a", "cpu: 1") + pod_yaml("p", ""));
  EXPECT_EQ(cluster.result("p").reason, "the pod requests nothing, and the backfill action is off");
}

TEST(Rules, OneThatNoPluginImplementsIsNeverIgnored) {
  TestCluster cluster("[[plugin]]\nname = 'priority'");
  given(cluster, node_yaml("a", "cpu: 9", "", "taints: [{key: k, effect: NoSchedule}]") +
                     pod_yaml("plain", "cpu: 1") + pod_yaml("picky", "cpu: 1", "", "nodeSelector: {a: b}") +
                     gang_yaml("g", 2, "cpu: 1", "minMember: 2"));
  EXPECT_EQ(cluster.result("plain").reason,
            "0 of 1 nodes fit: 1 under the rule \"taints\", which no loaded plugin implements");
  EXPECT_EQ(cluster.result("picky").reason,
            "the pod needs the rule \"node affinity\", which no loaded plugin implements");
  EXPECT_EQ(cluster.result("g-0").reason,
            "the job needs the rule \"gang\", which no loaded plugin implements");
}

std::string requiring(std::string_view terms) {
  return concat(
      "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [",
      terms, "]}}}");
}

std::string expression(std::string_view fields) {
  return requiring(concat("{matchExpressions: [{", fields, "}]}"));
}

TEST(Predicates, FollowKubernetes) {
  struct Case {
    std::string node_spec;
    std::string pod_spec;
    std::string refusal;
  };
  const std::string unselected = "outside the pod's node selector or affinity";
  const std::string taint = "taints: [{key: k, value: v, effect: NoExecute}]";
  const std::string untolerated = "with the untolerated taint k";
  const auto port = [](std::string_view fields) {
    return concat("containers: [{name: c, ports: [{", fields, "}]}]");
  };
  const std::vector<Case> cases = {
      {"", "nodeSelector: {zone: east}", ""},
      {"", "nodeSelector: {zone: west}", unselected},
      {"", expression("key: zone, operator: In, values: [west, east]"), ""},
      {"", expression("key: zone, operator: NotIn, values: [east]"), unselected},
      {"", expression("key: absent, operator: NotIn, values: [x]"), ""},
      {"", expression("key: absent, operator: Exists"), unselected},
      {"", expression("key: zone, operator: DoesNotExist"), unselected},
      {"", expression("key: rack, operator: Gt, values: ['9']"), ""},
      {"", expression("key: rack, operator: Lt, values: ['10']"), unselected},
      {"", expression("key: zone, operator: Gt, values: ['0']"), unselected},
      {"", requiring("{}"), unselected},
      {"", requiring("{}, {matchFields: [{key: metadata.name, operator: In, values: [a]}]}"), ""},
      {"unschedulable: true", "", "cordoned"},
      {"unschedulable: true", "tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists}]", ""},
      {taint, "", untolerated},
      {taint, "tolerations: [{key: k, value: v}]", ""},
      {taint, "tolerations: [{key: k, value: other}]", untolerated},
      {taint, "tolerations: [{key: k, operator: Exists, effect: NoSchedule}]", untolerated},
      {taint, "tolerations: [{operator: Exists}]", ""},
      {"taints: [{key: k, effect: PreferNoSchedule}]", "", ""},
      {"", port("hostPort: 80"), "with a host port taken"},
      {"", port("hostPort: 80, protocol: UDP"), ""},
      {"", port("hostPort: 80, hostIP: 127.0.0.2"), ""},
      {"", port("containerPort: 80"), ""},
      {"", "hostNetwork: true, " + port("containerPort: 80"), "with a host port taken"},
  };
  TestCluster cluster(config_with({}));
  cluster.apply(pod_yaml("resident", "", "", "nodeName: a, " + port("hostPort: 80, hostIP: 127.0.0.1")));
  for (const Case& each : cases) {
    given(cluster, node_yaml("a", "cpu: 1", "labels: {zone: east, rack: '10'}", each.node_spec) +
                       pod_yaml("p", "", "", each.pod_spec));
    EXPECT_EQ(cluster.result("p").reason, each.refusal.empty() ? "" : "0 of 1 nodes fit: 1 " + each.refusal)
        << each.node_spec << " | " << each.pod_spec;
    cluster.remove_pod("p");
  }
}

TEST(Search, StaysExactWhenShapesOutnumberTheCache) {
  TestCluster tight(config_with({"binpack"}, "cache_mib = 1"));
  TestCluster slow(config_with({"binpack"}), TestCluster::Mode::Slow);
  std::string yaml;
  for (int i = 0; i < 700; ++i) yaml += node_yaml(concat("n", i), concat("cpu: ", 500 + i * 37 % 1000, "m"));
  for (int i = 0; i < 450; ++i) yaml += pod_yaml(concat("p", i), concat("cpu: ", 100 + i % 150 * 5, "m"));
  tight.apply(yaml);
  slow.apply(yaml);
  const std::vector<Decision> decisions = tight.settle();
  EXPECT_EQ(decisions.size(), 450);
  EXPECT_TRUE(decisions == slow.settle());
}

TEST(Parking, APlacementWakesNoJobThatWaitsForRoom) {
  TestCluster cluster(config_with({}));
  given(cluster, node_yaml("a", "cpu: 2") + pods_yaml("large", 50, "cpu: 3"));
  cluster.apply(pod_yaml("small", "cpu: 1"));
  int turns = 0;
  for (; const std::optional<Decision> decision = cluster.simulation().step(); ++turns)
    cluster.simulation().answer(*decision);
  EXPECT_EQ(turns, 1);
}

}  // namespace
}  // namespace scoria::host
