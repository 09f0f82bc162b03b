// Limits, shares and admission. P1 to P7 and C1 to C8 are the worked examples of Volcano's two quota plugins.
#include <random>

#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

std::string protected_in(std::string_view queue) {
  return concat("annotations: {scheduling.volcano.sh/queue-name: ", queue,
                ", volcano.sh/preemptable: 'false'}");
}

std::string share_of(TestCluster& cluster, std::string_view queue, std::string_view resource = "cpu") {
  return cluster.amount(cluster.simulation().cluster().shown_share(cluster.queue(queue).share), resource);
}

std::string p1_cluster() {
  return node_yaml("a", "cpu: 2, memory: 2G") + node_yaml("b", "cpu: 2, memory: 2G") +
         queue_yaml("q1", "capability: {cpu: 2, memory: 2G}") +
         queue_yaml("q2", "capability: {cpu: 3, memory: 3G}") +
         pod_yaml("one", "cpu: 1, memory: 2G", in_queue("q1"), on_a) +
         pod_yaml("two", "cpu: 2, memory: 1G", in_queue("q2"), "nodeName: b");
}

TEST(Proportion, P1OnlyRequestedResourcesAreLimited) {
  TestCluster cluster(config_with({"proportion"}));
  EXPECT_THAT(Effect(cluster, p1_cluster() + gang_yaml("new", 1, "cpu: 1",
                                                       "queue: q1, minMember: 1, minResources: {cpu: 1}"))
                  .bound,
              ElementsAre("new-0"));
  EXPECT_EQ(share_of(cluster, "q1"), "2");
  EXPECT_EQ(share_of(cluster, "q1", "memory"), "2G");
  EXPECT_EQ(share_of(cluster, "q2"), "2");
  EXPECT_EQ(share_of(cluster, "q2", "memory"), "1G");
}

TEST(Proportion, P2AFullResourceRefusesWithOrWithoutAdmission) {
  for (const char* settings : {"", "actions = ['allocate']"}) {
    TestCluster cluster(config_with({"proportion"}, settings));
    given(cluster, p1_cluster() + gang_yaml("new", 1, "cpu: 1, memory: 1G",
                                            "queue: q1, minMember: 1, minResources: {cpu: 1, memory: 1G}"));
    EXPECT_EQ(cluster.result("new-0").reason, "queue q1: memory needs 1G, has 0 left of capability 2G");
    EXPECT_FALSE(cluster.pod("new-0").pending_reason->more_nodes_help);
  }
}

TEST(Proportion, P3PodsBeingBoundAreNotAlsoReserved) {
  TestCluster cluster(config_with({"proportion"}));
  cluster.answers_binds = false;
  given(cluster, node_yaml("a", "cpu: 4") + queue_yaml("q", "capability: {cpu: 4}") +
                     gang_yaml("first", 3, "cpu: 1", "queue: q, minMember: 3, minResources: {cpu: 3}"));
  EXPECT_THAT(
      Effect(cluster, gang_yaml("second", 1, "cpu: 1", "queue: q, minMember: 1, minResources: {cpu: 1}"))
          .bound,
      ElementsAre("second-0"));
}

TEST(Proportion, P4ReclaimsThePreemptablePodUnlessTheQueueIsClosed) {
  for (const bool closed : {false, true}) {
    TestCluster cluster(config_with({"proportion"}));
    std::string claimant = queue_yaml("q2", "");
    if (closed) claimant.insert(claimant.rfind('}'), ", status: {state: Closed}");
    const std::string shielded =
        "annotations: {scheduling.k8s.io/group-name: g, volcano.sh/preemptable: 'false'}";
    const Effect effect(cluster, node_yaml("a", "cpu: 3, memory: 3Gi") + queue_yaml("q1", "") + claimant +
                                     group_yaml("g", "queue: q1, minMember: 1") +
                                     pod_yaml("first", "cpu: 1, memory: 1G", shielded, on_a) +
                                     pod_yaml("second", "cpu: 1, memory: 1G", in_group("g"), on_a) +
                                     pod_yaml("third", "cpu: 1, memory: 1G", shielded, on_a) +
                                     pod_yaml("new", "cpu: 1, memory: 1G", in_queue("q2")));
    EXPECT_EQ(effect.evicted, closed ? std::vector<std::string>{} : std::vector<std::string>{"second"});
    EXPECT_EQ(cluster.result("new").reason, closed ? "queue q2 is closed" : "");
  }
}

TEST(Proportion, P5TheQueueOfLowerPriorityYields) {
  TestCluster cluster(config_with({"proportion"}));
  std::string yaml = node_yaml("a", "cpu: 4") + queue_yaml("q1", "priority: 5") +
                     queue_yaml("q2", "priority: 10") + queue_yaml("q3", "priority: 1");
  for (const std::string queue : {"q1", "q2"}) {
    yaml += pod_yaml(queue + "-open", "cpu: 1", in_queue(queue), on_a) +
            pod_yaml(queue + "-kept", "cpu: 1", protected_in(queue), on_a);
  }
  EXPECT_THAT(Effect(cluster, yaml + pod_yaml("new", "cpu: 1", in_queue("q3"))).evicted,
              ElementsAre("q1-open"));
}

/// Pods that no node takes, so that their demand stays.
std::string wanting(std::string_view queue, std::string_view limits) {
  return pod_yaml(concat(queue, "-wants"), limits, in_queue(queue), "nodeSelector: {no: where}");
}

TEST(Proportion, P6WeightsCapabilityAndGuarantee) {
  TestCluster cluster(config_with({"proportion"}));
  given(cluster, node_yaml("n", "cpu: 100") + queue_yaml("a", "") +
                     queue_yaml("b", "weight: 3, capability: {cpu: 50}") +
                     queue_yaml("c", "guarantee: {resource: {cpu: 10}}") + wanting("a", "cpu: 100") +
                     wanting("b", "cpu: 100") + wanting("c", "cpu: 5"));
  EXPECT_EQ(share_of(cluster, "a") + "/" + share_of(cluster, "b") + "/" + share_of(cluster, "c"), "40/50/10");
}

// Volcano gives 60/33.3/33.3, which is more than the cluster.
TEST(Proportion, P7GuaranteesComeFirst) {
  TestCluster cluster(config_with({"proportion"}));
  given(cluster, node_yaml("n", "cpu: 100") + queue_yaml("a", "guarantee: {resource: {cpu: 60}}") +
                     queue_yaml("b", "") + queue_yaml("c", "") + wanting("a", "cpu: 100") +
                     wanting("b", "cpu: 100") + wanting("c", "cpu: 100"));
  EXPECT_EQ(share_of(cluster, "a") + "/" + share_of(cluster, "b") + "/" + share_of(cluster, "c"), "60/20/20");
}

TEST(Proportion, WholeDevicesAreDividedWholeWithNoneIdle) {
  TestCluster cluster(config_with({"proportion"}));
  const Effect effect(cluster, node_yaml("n", "nvidia.com/gpu: 3") + queue_yaml("a", "") +
                                   queue_yaml("b", "") +
                                   pods_yaml("a", 3, "nvidia.com/gpu: 1", in_queue("a")) +
                                   pods_yaml("b", 3, "nvidia.com/gpu: 1", in_queue("b")));
  EXPECT_THAT(effect.bound, ElementsAre("a-0", "b-0", "a-1"));
  EXPECT_EQ(share_of(cluster, "a", "nvidia.com/gpu") + "/" + share_of(cluster, "b", "nvidia.com/gpu"), "2/1");
}

TEST(Proportion, ATreeIsDividedLevelByLevel) {
  TestCluster cluster(config_with({"proportion"}));
  given(cluster, node_yaml("n", "cpu: 12") + queue_yaml("dept", "") +
                     queue_yaml("x", "parent: dept, weight: 2") + queue_yaml("y", "parent: dept") +
                     queue_yaml("z", "") + wanting("x", "cpu: 12") + wanting("y", "cpu: 12") +
                     wanting("z", "cpu: 12"));
  EXPECT_EQ(share_of(cluster, "x") + "/" + share_of(cluster, "y") + "/" + share_of(cluster, "z"), "4/2/6");
}

TEST(Proportion, ATenthOfACardWeighsATenth) {
  TestCluster cluster(config_with({"proportion"}));
  given(cluster, sharing_node_yaml("n", 2) + queue_yaml("small", "") + queue_yaml("large", "") +
                     pods_yaml("large", 2, "nvidia.com/gpu: 1", in_queue("large")));
  const Effect effect(cluster, pods_yaml("small", 20, "nvidia.com/gpu: 1, nvidia.com/gpumem-percentage: 10",
                                         in_queue("small")));
  EXPECT_THAT(effect.evicted, ElementsAre("large-1"));
  EXPECT_EQ(effect.bound.size(), 10);
}

TEST(Capacity, C1CapabilityIsHard) {
  for (const bool enough : {true, false}) {
    TestCluster cluster(config_with({"capacity"}));
    given(cluster, node_yaml("a", "cpu: 2") + node_yaml("b", "cpu: 2") +
                       queue_yaml("q", enough ? "capability: {cpu: 2}" : "capability: {cpu: 1.5}") +
                       pod_yaml("old", "cpu: 1", in_queue("q"), on_a) +
                       pod_yaml("new", "cpu: 1", in_queue("q")));
    EXPECT_EQ(cluster.result("new").reason,
              enough ? "" : "queue q: cpu needs 1, has 500m left of capability 1500m");
  }
}

TEST(Capacity, C2ALentShareComesBack) {
  TestCluster cluster(config_with({"capacity"}));
  const Effect effect(
      cluster, node_yaml("a", "cpu: 2") + node_yaml("b", "cpu: 2") + queue_yaml("qa", "deserved: {cpu: 2}") +
                   queue_yaml("qb", "deserved: {cpu: 2}") + pod_yaml("open", "cpu: 2", in_queue("qa"), on_a) +
                   pod_yaml("kept", "cpu: 2", protected_in("qa"), "nodeName: b") +
                   pod_yaml("new", "cpu: 2", in_queue("qb")));
  EXPECT_THAT(effect.evicted, ElementsAre("open"));
  EXPECT_EQ(cluster.result("new").node, "a");
}

// Volcano evicts in C3, where one resource within the share is enough for it.
TEST(Capacity, C3AndC4AClaimMustStayWithinTheShareInEveryResource) {
  for (const auto& [deserved, running, wanted] :
       {std::tuple("cpu: 2, memory: 2Gi", "cpu: 1, memory: 3Gi", "cpu: 1, memory: 1Gi"),
        std::tuple("cpu: 1, memory: 2Gi", "cpu: 1, memory: 1Gi", "cpu: 1, memory: 2Gi")}) {
    TestCluster cluster(config_with({"capacity"}));
    const Effect effect(cluster, node_yaml("a", "cpu: 2, memory: 4Gi") +
                                     queue_yaml("qa", concat("deserved: {", deserved, "}")) +
                                     queue_yaml("qb", "") + pod_yaml("own", running, in_queue("qa"), on_a) +
                                     pod_yaml("other", "cpu: 1, memory: 1Gi", in_queue("qb"), on_a) +
                                     pod_yaml("new", wanted, in_queue("qa")));
    EXPECT_THAT(effect.evicted, IsEmpty());
    EXPECT_THAT(effect.bound, IsEmpty());
  }
}

// The claim takes the queue above its share of cpu, which is not short.
TEST(Capacity, C5OnlyThePodInTheWayGoes) {
  TestCluster cluster(config_with({"capacity"}));
  const Effect effect(cluster, node_yaml("a", "cpu: 4, memory: 8Gi, nvidia.com/gpu: 1") +
                                   queue_yaml("qa", "deserved: {cpu: 2, memory: 2Gi}") +
                                   queue_yaml("qb", "deserved: {cpu: 2, memory: 4Gi, nvidia.com/gpu: 1}") +
                                   pod_yaml("gpu", "nvidia.com/gpu: 1", in_queue("qa"), on_a) +
                                   pod_yaml("memory", "memory: 4Gi", in_queue("qa"), on_a) +
                                   pod_yaml("cpu", "cpu: 1", in_queue("qa"), on_a) +
                                   pod_yaml("own", "cpu: 2, memory: 4Gi", in_queue("qb"), on_a) +
                                   pod_yaml("new", "cpu: 1, nvidia.com/gpu: 1", in_queue("qb")));
  EXPECT_THAT(effect.evicted, ElementsAre("gpu"));
}

TEST(Capacity, C6AQueueWithinWhatItNamesKeepsItsPods) {
  TestCluster cluster(config_with({"capacity"}));
  const Effect effect(cluster, node_yaml("a", "cpu: 4, nvidia.com/gpu: 1") +
                                   queue_yaml("qa", "deserved: {nvidia.com/gpu: 1}") +
                                   queue_yaml("qb", "deserved: {cpu: 2}") +
                                   pod_yaml("old", "cpu: 4, nvidia.com/gpu: 1", in_queue("qa"), on_a) +
                                   pod_yaml("new", "cpu: 1", in_queue("qb")));
  EXPECT_THAT(effect.evicted, IsEmpty());
}

TEST(Capacity, C7SiblingsYieldFirst) {
  TestCluster cluster(config_with({"capacity"}));
  const std::string leaf = "deserved: {cpu: 2}, capability: {cpu: 4}";
  const Effect effect(
      cluster, node_yaml("a", "cpu: 8") + queue_yaml("p", "deserved: {cpu: 4}, capability: {cpu: 4}") +
                   queue_yaml("x", "parent: p, " + leaf) + queue_yaml("y", "parent: p, " + leaf) +
                   queue_yaml("z", leaf) + pod_yaml("x-open", "cpu: 2", in_queue("x"), on_a) +
                   pod_yaml("x-kept", "cpu: 2", protected_in("x"), on_a) +
                   pod_yaml("z", "cpu: 4", in_queue("z"), on_a) + pod_yaml("new", "cpu: 2", in_queue("y")));
  EXPECT_THAT(effect.evicted, ElementsAre("x-open"));
  EXPECT_THAT(effect.bound, ElementsAre("new"));
}

TEST(Capacity, C8AParentsCapabilityLimitsAdmissionOfGroupsWithoutPods) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster, node_yaml("a", "cpu: 8") + queue_yaml("p", "capability: {cpu: 2}") +
                     queue_yaml("x", "parent: p") + queue_yaml("y", "parent: p") +
                     group_yaml("first", "queue: x, minMember: 1, minResources: {cpu: 2}") +
                     group_yaml("second", "queue: 'y', minMember: 1, minResources: {cpu: 2}"));
  EXPECT_EQ(cluster.job("first").phase, GroupPhase::Inqueue);
  EXPECT_EQ(cluster.job("second").phase, GroupPhase::Pending);
  EXPECT_EQ(cluster.job("second").pending_reason->message,
            "queue p: cpu needs 2, has 0 left of capability 2");
}

TEST(Capacity, BorrowersShareTheRestByWeight) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster, node_yaml("n", "cpu: 8") + queue_yaml("a", "weight: 3") + queue_yaml("b", "") +
                     pods_yaml("a", 8, "cpu: 1", in_queue("a")) + pods_yaml("b", 8, "cpu: 1", in_queue("b")));
  EXPECT_EQ(cluster.amount(cluster.queue("a").allocated.sums(), "cpu"), "6");
}

TEST(Capacity, CardMemoryIsCappedAsGrantedSoASmallerCardMayDo) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster,
        sharing_node_yaml("large", 2, 40000) + sharing_node_yaml("small", 1, 16000) +
            queue_yaml("q", "capability: {nvidia.com/gpumem: 17000}") +
            pods_yaml("half", 3, "nvidia.com/gpu: 1, nvidia.com/gpumem-percentage: 50", in_queue("q")));
  EXPECT_EQ(cluster.result("half-0").node, "small");
  EXPECT_EQ(cluster.result("half-1").node, "small");
  EXPECT_EQ(cluster.result("half-2").reason,
            "queue q: nvidia.com/gpumem needs 8000, has 1000 left of capability 17000");
}

TEST(Capacity, AdmitsExactlyWhatPercentagesOfSeveralCardsComeTo) {
  for (const int capability : {45'874, 45'873}) {
    TestCluster cluster(config_with({"capacity"}));
    given(cluster, sharing_node_yaml("n", 2, 65'536) +
                       queue_yaml("q", concat("capability: {nvidia.com/gpumem: ", capability, "}")) +
                       pod_yaml("p", "nvidia.com/gpu: 2, nvidia.com/gpumem-percentage: 35", in_queue("q")));
    EXPECT_EQ(cluster.result("p").reason,
              capability == 45'874
                  ? ""
                  : "queue q: nvidia.com/gpumem needs 45874, has 45873 left of capability 45873");
  }
}

TEST(Capacity, GuaranteedCardMemoryIsNeverLent) {
  TestCluster cluster(config_with({"capacity"}));
  const Effect effect(cluster, sharing_node_yaml("n", 2) +
                                   queue_yaml("idle", "guarantee: {resource: {nvidia.com/gpumem: 16000}}") +
                                   pods_yaml("p", 2, "nvidia.com/gpu: 1"));
  EXPECT_THAT(effect.bound, ElementsAre("p-0"));
  EXPECT_EQ(cluster.result("p-1").reason,
            "queue root: nvidia.com/gpumem needs 16000, has 0 left of the cluster's 32000, after other "
            "queues' guarantees");
}

/// For every quota plugin: a job reserves minResources less what it holds, and exactly the rest is left.
TEST(Admission, ReservesTheMinimumLessWhatIsHeld) {
  std::mt19937 random(1);
  for (int round = 0; round < 36; ++round) {
    const std::string plugin = std::array{"capacity", "proportion", "overcommit"}[round % 3];
    const std::string resource = std::array{"nvidia.com/gpu", "pods", "cpu", "hugepages-2Mi"}[round % 4];
    const int minimum = 2 + static_cast<int>(random() % 10);
    const int held = 1 + static_cast<int>(random() % 12);
    const int spare = 1 + static_cast<int>(random() % 4);
    SCOPED_TRACE(concat(plugin, ": ", minimum, " ", resource, " with ", held, " held"));
    TestCluster cluster(config_with({}) + concat("[[plugin]]\nname = '", plugin, "'\n",
                                                 plugin == "overcommit" ? "args = {factor = 1}" : ""));
    const auto needing = [&](int amount) {
      return concat("minMember: 1, minResources: {", resource, ": ", amount, "}");
    };
    given(cluster,
          node_yaml("a", concat(resource, ": ", std::max(minimum, held) + spare)) +
              gang_yaml("old", held, resource == "pods" ? "" : resource + ": 1", needing(minimum), on_a) +
              group_yaml("too-large", needing(spare + 1)));
    EXPECT_EQ(cluster.amount(cluster.queue("default").reserved.sums(), resource),
              concat(std::max(minimum - held, 0)));
    EXPECT_EQ(cluster.job("too-large").phase, GroupPhase::Pending);
    given(cluster, group_yaml("exact", needing(spare)));
    EXPECT_EQ(cluster.job("exact").phase, GroupPhase::Inqueue);
  }
}

TEST(Admission, WithAutoscalingOnlyCapabilitiesRefuse) {
  TestCluster cluster(config_with({"capacity", "overcommit"}, "autoscaling = true"));
  given(cluster, queue_yaml("q", "capability: {cpu: 3}") +
                     gang_yaml("a", 2, "cpu: 1", "queue: q, minMember: 2, minResources: {cpu: 2}") +
                     gang_yaml("b", 2, "cpu: 1", "queue: q, minMember: 2, minResources: {cpu: 2}"));
  EXPECT_EQ(cluster.job("a").phase, GroupPhase::Inqueue);
  EXPECT_TRUE(cluster.pod("a-1").pending_reason->more_nodes_help);
  EXPECT_FALSE(cluster.pod("b-0").pending_reason->more_nodes_help);
  EXPECT_THAT(Effect(cluster, node_yaml("n", "cpu: 4")).bound, ElementsAre("a-0", "a-1"));
}

TEST(Admission, AJobThatCannotStartGivesItsQuotaBack) {
  TestCluster cluster(config_with({"capacity"}, "starvation_timeout = '0s'"));
  given(cluster, node_yaml("n", "cpu: 2") + node_yaml("a", "cpu: 3", "labels: {disk: fast}") +
                     pod_yaml("in-the-way", "cpu: 1", "", on_a) +
                     gang_yaml("stuck", 1, "cpu: 3", "minMember: 1, minResources: {cpu: 3}",
                               "nodeSelector: {disk: fast}") +
                     gang_yaml("next", 1, "cpu: 2", "minMember: 1, minResources: {cpu: 2}"));
  cluster.advance(599'000);
  EXPECT_THAT(Effect(cluster).bound, IsEmpty());
  cluster.advance(1'000);
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("next-0"));
  EXPECT_EQ(cluster.job("stuck").phase, GroupPhase::Pending);
  EXPECT_THAT(Effect(cluster, node_yaml("m", "cpu: 4", "labels: {disk: fast}")).bound,
              ElementsAre("stuck-0"));
}

TEST(Admission, ATimeOutOfZeroNeverEnds) {
  TestCluster cluster(config_with({"capacity"}, "admission_timeout = '0s'"));
  given(cluster, node_yaml("n", "cpu: 4") + group_yaml("g", "minResources: {cpu: 3}"));
  EXPECT_FALSE(cluster.simulation().engine().next_deadline());
  EXPECT_EQ(cluster.job("g").phase, GroupPhase::Inqueue);
}

TEST(Queues, ABrokenQueueOrMisplacedJobAffectsOnlyItself) {
  TestCluster cluster(config_with({"capacity"}));
  std::string yaml = node_yaml("n", "cpu: 9") + queue_yaml("orphan", "parent: nobody") +
                     queue_yaml("below", "parent: orphan") + queue_yaml("egg", "parent: hen") +
                     queue_yaml("hen", "parent: egg") + queue_yaml("inner", "") +
                     queue_yaml("leaf", "parent: inner");
  for (const char* queue : {"below", "egg", "inner", "leaf", "missing"})
    yaml += pod_yaml(queue, "cpu: 1", in_queue(queue));
  EXPECT_THAT(Effect(cluster, yaml).bound, ElementsAre("leaf"));
  EXPECT_EQ(cluster.result("below").reason, "queue orphan has the parent nobody, which does not exist");
  EXPECT_THAT(cluster.result("egg").reason, HasSubstr("form a loop"));
  EXPECT_THAT(cluster.result("inner").reason, HasSubstr("has child queues"));
  EXPECT_EQ(cluster.result("missing").reason, "queue missing does not exist");
  EXPECT_THAT(Effect(cluster, queue_yaml("missing", "") + queue_yaml("nobody", "")).bound,
              ElementsAre("missing", "below"));
}

TEST(Queues, FifoKeepsLaterJobsBehindTheFirst) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster, node_yaml("a", "cpu: 4") + queue_yaml("q", "dequeueStrategy: fifo") +
                     pod_yaml("old", "cpu: 2", in_queue("q"), on_a) +
                     pod_yaml("large", "cpu: 3", in_queue("q")) + pod_yaml("small", "cpu: 1", in_queue("q")));
  EXPECT_EQ(cluster.result("small").reason,
            "queue q is first in, first out, and pod default/large cannot start yet");
  cluster.remove_pod("large");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("small"));
}

TEST(Queues, AFieldThatNoPluginUsesIsWarnedOf) {
  TestCluster cluster(config_with({"proportion"}));
  given(cluster, queue_yaml("q", "weight: 2, deserved: {cpu: 1}"));
  ASSERT_EQ(cluster.warnings.size(), 1);
  EXPECT_EQ(cluster.warnings[0].message, "spec.deserved is set, but no loaded plugin uses it");
}

TEST(Queues, OneAbsurdPodLeavesTheSumsRight) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster, node_yaml("a", "memory: 4Gi") + pods_yaml("huge", 3, "memory: 7Ei", "", on_a) +
                     pod_yaml("small", "memory: 1Gi"));
  EXPECT_EQ(cluster.result("small").fate, Fate::Pending);
  for (const char* pod : {"huge-0", "huge-1", "huge-2"}) cluster.remove_pod(pod);
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("small"));
  EXPECT_EQ(cluster.amount(cluster.queue("root").allocated.sums(), "memory"), "1Gi");
}

std::string quota_yaml(std::string_view name, std::string_view spec) {
  return concat("---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: ", name, "}, spec: {", spec,
                "}}\n");
}

TEST(ResourceQuota, EveryObjectAndScopeApplies) {
  TestCluster cluster(config_with({"resourcequota"}));
  const std::string low =
      quota_yaml("low",
                 "hard: {limits.nvidia.com/gpumem: 4000}, scopeSelector: {matchExpressions: "
                 "[{scopeName: PriorityClass, operator: In, values: [low]}]}");
  const std::string quarter = "nvidia.com/gpu: 1, nvidia.com/gpumem-percentage: 25";
  given(cluster, sharing_node_yaml("n", 2) + class_yaml("low", 0) + low +
                     quota_yaml("all", "hard: {requests.nvidia.com/gpumem: 16000}") +
                     pods_yaml("low", 2, quarter, "", "priorityClassName: low") +
                     pods_yaml("plain", 2, quarter) + pod_yaml("other/free", "nvidia.com/gpu: 1"));
  EXPECT_EQ(cluster.result("low-1").reason,
            "ResourceQuota default/low: nvidia.com/gpumem needs 4000, has 0 left of the limit 4000");
  cluster.remove(low);
  EXPECT_THAT(Effect(cluster, pod_yaml("late", quarter)).bound, ElementsAre("low-1"));
  EXPECT_THAT(cluster.result("late").reason, HasSubstr("ResourceQuota default/all"));
}

TEST(ResourceQuota, AdmissionRemembersGroupsThatHaveNoPodsYet) {
  TestCluster cluster(config_with({"resourcequota"}));
  given(cluster, quota_yaml("q", "hard: {requests.cpu: 3}") + group_yaml("first", "minResources: {cpu: 2}"));
  given(cluster, group_yaml("second", "minResources: {cpu: 2}"));
  EXPECT_EQ(cluster.job("first").phase, GroupPhase::Inqueue);
  EXPECT_EQ(cluster.job("second").phase, GroupPhase::Pending);
}

}  // namespace
}  // namespace scoria::host
