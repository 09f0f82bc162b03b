// Preemption, reclaim, their guards, and room that is held.
#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view urgent = "priority: 100";

TEST(Preempt, PrefersFewThenYoung) {
  TestCluster cluster(config_with({}));
  given(cluster, node_yaml("a", "cpu: 8") + pod_yaml("large", "cpu: 2", "", on_a) +
                     pods_yaml("small", 4, "cpu: 1", "", on_a) +
                     gang_yaml("elastic", 2, "cpu: 1", "minMember: 1", on_a));
  EXPECT_THAT(Effect(cluster, pod_yaml("first", "cpu: 1", "", urgent)).evicted, ElementsAre("elastic-1"));
  EXPECT_THAT(Effect(cluster, pod_yaml("second", "cpu: 2", "", urgent)).evicted, ElementsAre("large"));
  EXPECT_THAT(Effect(cluster, pods_yaml("third", 2, "cpu: 1", "", urgent)).evicted,
              ElementsAre("elastic-0", "small-3"));
  EXPECT_EQ(cluster.result("large").reason,
            "preempted by pod default/second: priority 100 is above 0 in queue default");
}

TEST(Preempt, PrefersTheSameWhenOnlyTheQueueIsFull) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster, node_yaml("a", "cpu: 64") + queue_yaml("default", "capability: {cpu: 10}") +
                     pod_yaml("large", "cpu: 2", "", on_a) + pods_yaml("small", 2, "cpu: 1", "", on_a) +
                     gang_yaml("x", 3, "cpu: 1", "minMember: 2", on_a) +
                     gang_yaml("z", 3, "cpu: 1", "minMember: 2", on_a));
  EXPECT_THAT(Effect(cluster, pod_yaml("first", "cpu: 2", "", urgent)).evicted, ElementsAre("large"));
  EXPECT_THAT(Effect(cluster, pod_yaml("second", "cpu: 2", "", urgent)).evicted, ElementsAre("x-2", "z-2"));
}

TEST(Preempt, AGroupWhoseClassNeverPreemptsDoesNot) {
  TestCluster cluster(config_with({}));
  given(cluster, node_yaml("a", "cpu: 1") + pod_yaml("low", "cpu: 1", "", on_a) +
                     class_yaml("polite", 9, "preemptionPolicy: Never"));
  EXPECT_THAT(Effect(cluster, gang_yaml("g", 1, "cpu: 1", "minMember: 1, priorityClassName: polite")).evicted,
              IsEmpty());
}

TEST(Preempt, UsesIdleAndFreedRoomTogether) {
  TestCluster cluster(config_with({}));
  given(cluster, node_yaml("a", "cpu: 4") + node_yaml("b", "cpu: 3") +
                     pods_yaml("low", 3, "cpu: 1", "", on_a) + class_yaml("high", 100));
  const Effect effect(cluster, gang_yaml("gang", 2, "cpu: 2", "minMember: 2, priorityClassName: high"));
  EXPECT_THAT(effect.evicted, ElementsAre("low-2"));
  EXPECT_THAT(effect.bound, ElementsAre("gang-0", "gang-1"));
}

TEST(Preempt, NeedsStrictlyHigherPriorityInTheSameQueueAndConsent) {
  TestCluster cluster(config_with({"conformance"}));
  given(cluster, node_yaml("a", "cpu: 4") + queue_yaml("other", "") +
                     pod_yaml("equal", "cpu: 1", "", "nodeName: a, priority: 100") +
                     pod_yaml("elsewhere", "cpu: 1", in_queue("other"), on_a) +
                     pod_yaml("kube-system/critical", "cpu: 1", "", on_a) +
                     pod_yaml("unwilling", "cpu: 1", "labels: {volcano.sh/preemptable: 'false'}", on_a));
  EXPECT_THAT(Effect(cluster, pod_yaml("new", "cpu: 1", "", urgent)).evicted, IsEmpty());
  EXPECT_EQ(cluster.result("new").reason,
            "0 of 1 nodes fit: 1 with less than 1 cpu free; no permitted eviction would make room");
  EXPECT_THAT(
      Effect(cluster, pod_yaml("polite", "cpu: 1", "", "priority: 200, preemptionPolicy: Never")).evicted,
      IsEmpty());
  EXPECT_THAT(Effect(cluster, pod_yaml("higher", "cpu: 1", "", "priority: 300")).evicted,
              ElementsAre("equal"));
}

TEST(Preempt, FreesAHostPort) {
  TestCluster cluster(config_with({}));
  const std::string port = "containers: [{name: c, ports: [{hostPort: 80}]}], ";
  given(cluster, node_yaml("a", "cpu: 4") + pod_yaml("web", "", "", port + "nodeName: a") +
                     pod_yaml("bystander", "cpu: 1", "", on_a));
  EXPECT_THAT(Effect(cluster, pod_yaml("new", "", "", port + "priority: 1")).evicted, ElementsAre("web"));
}

TEST(Preempt, KeepsEachRolesMinimum) {
  TestCluster cluster(config_with({}));
  const auto role = [](std::string_view name) {
    return concat("annotations: {scheduling.k8s.io/group-name: g, volcano.sh/task-spec: ", name, "}");
  };
  given(cluster, node_yaml("a", "cpu: 3") +
                     group_yaml("g", "minMember: 2, minTaskMember: {server: 1, worker: 1}") +
                     pods_yaml("worker", 2, "cpu: 1", role("worker"), on_a) +
                     pod_yaml("server", "cpu: 1", role("server"), on_a));
  EXPECT_THAT(Effect(cluster, pod_yaml("new", "cpu: 1", "", urgent)).evicted, ElementsAre("worker-1"));
}

TEST(Preempt, APodThatOwnsOthersIsNeverSurplus) {
  TestCluster cluster(config_with({}));
  const std::string owned =
      in_group("g") +
      ", ownerReferences: [{apiVersion: v1, kind: Pod, name: driver, uid: d, controller: true}]";
  given(cluster, node_yaml("a", "cpu: 2") + group_yaml("g", "minMember: 1") +
                     pod_yaml("executor", "cpu: 1", owned, on_a) +
                     pod_yaml("driver", "cpu: 1", in_group("g") + ", uid: d", on_a));
  EXPECT_THAT(Effect(cluster, pod_yaml("new", "cpu: 1", "", urgent)).evicted, ElementsAre("executor"));
}

TEST(Preempt, WholeGangEvictionCanBeTurnedOff) {
  TestCluster cluster("[[plugin]]\nname = 'gang'\nargs = {evict_whole = false}");
  given(cluster, node_yaml("a", "cpu: 3") + pod_yaml("lone", "cpu: 1", "", on_a) +
                     gang_yaml("gang", 2, "cpu: 1", "minMember: 2", on_a));
  EXPECT_THAT(Effect(cluster, pods_yaml("new", 2, "cpu: 1", "", urgent)).evicted, ElementsAre("lone"));
}

TEST(Preempt, SaysWhenItsBudgetRanOut) {
  TestCluster cluster(config_with({}, "eviction_budget = 5"));
  given(cluster, node_yaml("a", "cpu: 8") + pods_yaml("low", 8, "cpu: 1", "", on_a) +
                     pod_yaml("new", "cpu: 8", "", urgent));
  EXPECT_THAT(cluster.result("new").reason, HasSubstr("the search for victims ran out of budget"));
}

TEST(Reclaim, RespectsGuaranteesAndUnreclaimableQueues) {
  for (const char* shield : {"reclaimable: false", "guarantee: {resource: {cpu: 3}}"}) {
    TestCluster cluster(config_with({"capacity"}));
    const Effect effect(cluster, node_yaml("a", "cpu: 4") + queue_yaml("borrower", shield) +
                                     queue_yaml("owner", "deserved: {cpu: 4}") +
                                     pods_yaml("old", 2, "cpu: 2", in_queue("borrower"), on_a) +
                                     pod_yaml("new", "cpu: 1", in_queue("owner")));
    EXPECT_THAT(effect.evicted, IsEmpty()) << shield;
  }
}

TEST(Reclaim, APodPlacedByEvictionIsSafeForAMinute) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster, node_yaml("a", "cpu: 1") + queue_yaml("owner", "deserved: {cpu: 1}") +
                     pod_yaml("low", "cpu: 1", "", on_a) + pod_yaml("high", "cpu: 1", "", urgent));
  EXPECT_THAT(Effect(cluster, pod_yaml("new", "cpu: 1", in_queue("owner"))).evicted, IsEmpty());
  cluster.advance(60'000);
  EXPECT_THAT(Effect(cluster).evicted, ElementsAre("high"));
}

/// One victim is terminating for the pod "claimant".
class Hold : public testing::Test {
 protected:
  void SetUp() override {
    cluster.answers_evictions = false;
    given(cluster, node_yaml("a", "cpu: 3") + pod_yaml("victim", "cpu: 2", "", on_a));
    ASSERT_THAT(Effect(cluster, pod_yaml("claimant", "cpu: 3", "", urgent)).evicted, ElementsAre("victim"));
    ASSERT_TRUE(cluster.pod("claimant").nominated);
    ASSERT_THAT(Effect(cluster, pod_yaml("third", "cpu: 1")).bound, IsEmpty());
  }

  TestCluster cluster{config_with({})};
};

TEST_F(Hold, EndsWithABindOnceTheVictimIsGone) {
  cluster.remove_pod("victim");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("claimant"));
  EXPECT_FALSE(cluster.pod("claimant").nominated);
}

TEST_F(Hold, EndsIfTheClaimantGoesAway) {
  cluster.remove_pod("claimant");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("third"));
}

TEST_F(Hold, EndsIfTheVictimNeverLeaves) {
  cluster.advance(89'000);
  EXPECT_THAT(Effect(cluster).bound, IsEmpty());
  cluster.advance(1'000);
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("third"));
  EXPECT_FALSE(cluster.pod("claimant").nominated);
}

TEST_F(Hold, EndsIfRoomAppearsElsewhere) {
  EXPECT_THAT(Effect(cluster, node_yaml("b", "cpu: 3")).bound, ElementsAre("claimant", "third"));
  EXPECT_EQ(cluster.result("claimant").node, "b");
}

TEST_F(Hold, IsCheckedAgainSinceOtherSchedulersDoNotSeeIt) {
  cluster.remove_pod("victim");
  EXPECT_THAT(Effect(cluster, pod_yaml("intruder", "cpu: 1", "", "nodeName: a, schedulerName: other")).bound,
              ElementsAre("third"));
  EXPECT_FALSE(cluster.pod("claimant").nominated);
}

TEST(Preempt, CountsOnTerminatingPodsBeforeItEvicts) {
  TestCluster cluster(config_with({}));
  cluster.answers_evictions = false;
  given(cluster, node_yaml("a", "cpu: 4") + pods_yaml("low", 2, "cpu: 2", "", on_a));
  EXPECT_THAT(Effect(cluster, pods_yaml("new", 2, "cpu: 1", "", urgent)).evicted, ElementsAre("low-1"));
  cluster.remove_pod("low-1");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("new-0", "new-1"));
}

std::string budget_yaml(std::string_view rest) {
  return concat("---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, ", rest, "}\n");
}

TEST(Budget, CountsVictimsUntilItsStatusDoes) {
  TestCluster cluster(config_with({"pdb"}));
  const auto status = [](int generation, int healthy, int allowed) {
    return budget_yaml(concat("metadata: {name: b, generation: ", generation,
                              "}, spec: {selector: {}}, status: {observedGeneration: 1, currentHealthy: ",
                              healthy, ", disruptionsAllowed: ", allowed, "}"));
  };
  given(cluster, node_yaml("a", "cpu: 4") + pods_yaml("low", 4, "cpu: 1", "", on_a) + status(1, 4, 1));
  EXPECT_THAT(Effect(cluster, pod_yaml("wide", "cpu: 2", "", urgent)).evicted, IsEmpty());
  EXPECT_THAT(Effect(cluster, pods_yaml("new", 2, "cpu: 1", "", urgent)).evicted, ElementsAre("low-3"));
  EXPECT_THAT(Effect(cluster, status(1, 3, 0)).evicted, IsEmpty());
  EXPECT_THAT(Effect(cluster, status(2, 4, 1)).evicted, IsEmpty());  // The status lags behind the spec.
  EXPECT_THAT(Effect(cluster, status(1, 4, 1)).evicted, ElementsAre("low-2"));
}

TEST(Budget, AManifestWithoutStatusIsWorkedOutFromItsSpec) {
  for (const char* rule : {"minAvailable: 2", "maxUnavailable: 30%"}) {
    TestCluster cluster(config_with({"pdb"}));
    given(cluster, node_yaml("a", "cpu: 4") + pods_yaml("low", 4, "cpu: 1", "labels: {app: web}", on_a) +
                       budget_yaml(concat("metadata: {name: b}, spec: {selector: {matchLabels: {app: web}}, ",
                                          rule, "}")));
    EXPECT_THAT(Effect(cluster, pods_yaml("new", 4, "cpu: 1", "", urgent)).evicted,
                ElementsAre("low-3", "low-2"))
        << rule;
  }
}

TEST(Cooldown, ShieldsAPodUntilItEnds) {
  TestCluster cluster(config_with({"cdp"}));
  given(cluster,
        node_yaml("a", "cpu: 1") + pod_yaml("low", "cpu: 1", "labels: {volcano.sh/cooldown-time: 2m}"));
  cluster.advance(119'000);
  EXPECT_THAT(Effect(cluster, pod_yaml("new", "cpu: 1", "", urgent)).evicted, IsEmpty());
  cluster.advance(1'000);
  EXPECT_THAT(Effect(cluster).evicted, ElementsAre("low"));
}

/// Four small pods fill the node, and a gang needs all of it.
class Starving : public testing::Test {
 protected:
  void starve(std::string_view gang_spec) {
    given(cluster, node_yaml("a", "cpu: 4") + pods_yaml("old", 4, "cpu: 1", "", on_a) +
                       gang_yaml("gang", 2, "cpu: 2", gang_spec));
    cluster.remove_pod("old-0");
    ASSERT_THAT(Effect(cluster, pod_yaml("early", "cpu: 1")).bound, ElementsAre("early"));
    cluster.advance(300'000);
    cluster.settle();
  }

  TestCluster cluster{config_with({"capacity"}, "actions = ['enqueue', 'allocate']")};
};

TEST_F(Starving, AGangGetsRoomAsItFreesAndKeepsItsAdmission) {
  starve("minMember: 2, minResources: {cpu: 4}");
  for (const char* pod : {"old-1", "old-2", "old-3"}) {
    cluster.remove_pod(pod);
    cluster.advance(400'000);
    EXPECT_THAT(Effect(cluster, pod_yaml(concat("after-", pod), "cpu: 1")).bound, IsEmpty());
  }
  EXPECT_EQ(cluster.job("gang").phase, GroupPhase::Inqueue);
  EXPECT_FALSE(cluster.pod("gang-0").nominated);
  EXPECT_THAT(cluster.result("gang-0").reason,
              HasSubstr("room is reserved for it, and it waits for pod default/early"));
  cluster.remove_pod("early");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("gang-0", "gang-1"));
}

TEST_F(Starving, HigherPriorityStillGoesFirst) {
  starve("minMember: 2");
  cluster.remove_pod("old-1");
  EXPECT_THAT(Effect(cluster, pod_yaml("equal", "cpu: 1") + pod_yaml("higher", "cpu: 1", "", urgent)).bound,
              ElementsAre("higher"));
}

TEST_F(Starving, AGangThatCouldNeverFitHoldsNothing) {
  given(cluster,
        queue_yaml("capped", "capability: {cpu: 3}") + gang_yaml("too-wide", 3, "cpu: 2", "minMember: 3"));
  starve("minMember: 2, queue: capped");
  cluster.remove_pod("old-1");
  EXPECT_THAT(Effect(cluster, pod_yaml("late", "cpu: 1")).bound, ElementsAre("late"));
}

}  // namespace
}  // namespace scoria::host
