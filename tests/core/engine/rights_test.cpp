// Who may evict whom, and which of the rightful plans is taken.
#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

using testing::SizeIs;

constexpr std::string_view one_gpu = "nvidia.com/gpu: 1";
constexpr std::string_view top_priority = "priority: 100";

std::string deserving(std::string_view queue, int count, std::string_view more = "") {
  return queue_yaml(queue, concat("deserved: {", gpus(count), "}, ", more));
}

std::string on(std::string_view node, std::string_view more = "") {
  return concat("nodeName: ", node, ", ", more);
}

/// So many full nodes that a plan can no longer try every set of victims.
std::string bystanders() {
  std::string yaml;
  for (int i = 0; i < 40; ++i) {
    yaml += node_yaml(concat("other", i), gpus(8)) +
            pod_yaml(concat("dear", i), gpus(8), "", on(concat("other", i), "priority: 50"));
  }
  return yaml;
}

/// A gang of whole nodes of its own.
std::string on_own_nodes(std::string_view name, int size) {
  std::string yaml = group_yaml(name, concat("minMember: ", size));
  for (int i = 0; i < size; ++i) {
    const std::string member = concat(name, "-", i);
    yaml += node_yaml(member, gpus(8)) + pod_yaml(member, gpus(8), in_group(name), on(member));
  }
  return yaml;
}

class Rights : public testing::Test {
 protected:
  std::vector<std::string> evicted_for(const std::string& yaml) { return Effect(cluster, yaml).evicted; }

  TestCluster cluster{config_with({"capacity", "cdp"})};
};

TEST_F(Rights, TheBestOfAllNodesIsFoundHoweverManyLookBetter) {
  std::string yaml;
  for (int i = 0; i < 40; ++i) {
    const std::string node = concat("n", i);
    yaml += node_yaml(node, "cpu: 8, nvidia.com/gpu: 8") +
            pod_yaml(concat("train", i), gpus(8), "", on(node, i == 0 ? "priority: 1" : "priority: 2")) +
            pod_yaml(concat("helper", i), "cpu: 1", "", on(node));
  }
  given(cluster, yaml);
  EXPECT_THAT(evicted_for(pod_yaml("new", gpus(8), "", top_priority)), ElementsAre("train0"));
}

TEST_F(Rights, InALargeClusterTheGangsThatAddUpToTheNeedGo) {
  given(cluster, bystanders() + class_yaml("high", 100) + on_own_nodes("four", 4) + on_own_nodes("six", 6) +
                     on_own_nodes("p", 3) + on_own_nodes("q", 3) + on_own_nodes("r", 3));
  const auto evicted = evicted_for(gang_yaml("new", 7, gpus(8), "minMember: 7, priorityClassName: high"));
  EXPECT_THAT(evicted, SizeIs(7));
  EXPECT_THAT(evicted, testing::Contains("four-0"));
}

TEST_F(Rights, InALargeClusterOneVictimOfTheRightSizeRelievesACapability) {
  given(cluster, bystanders() + node_yaml("a", gpus(16)) +
                     queue_yaml("q", concat("capability: {", gpus(7), "}")) +
                     pod_yaml("three", gpus(3), in_queue("q"), on_a) +
                     pods_yaml("two", 2, gpus(2), in_queue("q"), on_a));
  EXPECT_THAT(evicted_for(pod_yaml("new", gpus(3), in_queue("q"), top_priority)), ElementsAre("three"));
}

TEST_F(Rights, AGangOutOfProportionGoesOnlyIfNothingElseWillDo) {
  given(cluster, bystanders() + on_own_nodes("train", 2) + node_yaml("a", one_gpu) +
                     pod_yaml("notebook", one_gpu, "", on("a", "priority: 60")));
  EXPECT_THAT(evicted_for(pod_yaml("first", one_gpu, "", top_priority)), ElementsAre("notebook"));
  EXPECT_THAT(evicted_for(pod_yaml("second", one_gpu, "", top_priority)), ElementsAre("train-0", "train-1"));
}

TEST_F(Rights, OfEqualVictimsTheSoonestGoneGoes) {
  given(cluster, node_yaml("a", gpus(2)) +
                     pod_yaml("quick", one_gpu, "", on("a", "terminationGracePeriodSeconds: 5")) +
                     pod_yaml("slow", one_gpu, "", on("a", "terminationGracePeriodSeconds: 600")));
  EXPECT_THAT(evicted_for(pod_yaml("new", one_gpu, "", top_priority)), ElementsAre("quick"));
}

TEST_F(Rights, ALongGracePeriodShieldsNobodyAndIsCut) {
  given(cluster, node_yaml("a", gpus(2)) + pod_yaml("higher", one_gpu, "", on("a", "priority: 50")) +
                     pod_yaml("slow", one_gpu, "", on("a", "terminationGracePeriodSeconds: 31536000")));
  cluster.apply(pod_yaml("new", one_gpu, "", top_priority));
  const Eviction eviction = cluster.settle().at(0).evictions.at(0);
  EXPECT_EQ(eviction.pod.name, "slow");
  EXPECT_EQ(eviction.grace_period, 3'600'000);
}

TEST_F(Rights, APodThatLingersIsWaitedForOnlyUntilThereIsAnotherWay) {
  const std::string for_a_year =
      "deletionTimestamp: '2027-01-01T00:00:00Z', deletionGracePeriodSeconds: 31536000";
  given(cluster, bystanders() + node_yaml("a", gpus(2)) +
                     pod_yaml("higher", one_gpu, "", on("a", "priority: 50")) +
                     pod_yaml("lingering", one_gpu, for_a_year, on_a));
  EXPECT_THAT(evicted_for(pod_yaml("new", one_gpu, "", "priority: 9")), IsEmpty());
  cluster.advance(120'000);
  EXPECT_THAT(evicted_for(""), IsEmpty());
  EXPECT_TRUE(cluster.pod("new").nominated);

  given(cluster, node_yaml("b", one_gpu) + pod_yaml("other-way", one_gpu, "", on("b")));
  cluster.advance(120'000);
  EXPECT_THAT(evicted_for(""), ElementsAre("other-way"));
}

TEST_F(Rights, AQueuePreemptsOnOneNodeToEarnTheRightToReclaimAnother) {
  given(cluster, node_yaml("a", gpus(4)) + node_yaml("b", gpus(8)) + deserving("owner", 8) +
                     pod_yaml("mine", gpus(4), in_queue("owner"), on_a) +
                     pod_yaml("guest", gpus(8), "", on("b")));
  EXPECT_THAT(evicted_for(pod_yaml("new", gpus(8), in_queue("owner"), top_priority)),
              ElementsAre("mine", "guest"));
}

TEST_F(Rights, ALowPodOfAGroupWithNoClassHasOnlyItsOwnPriority) {
  given(cluster, node_yaml("a", gpus(2)) + pod_yaml("mid", one_gpu, "", on("a", "priority: 50")) +
                     gang_yaml("g", 1, one_gpu, "minMember: 1", on("a", top_priority)));
  EXPECT_THAT(evicted_for(pod_yaml("worker", one_gpu, in_group("g"), "priority: 10")), IsEmpty());
}

TEST_F(Rights, AnExtendedResourceNeedsAShareOnlyWhereItIsShort) {
  given(cluster, node_yaml("a", "cpu: 2, a.b/fuse: 9, a.b/tpu: 1") + queue_yaml("web", "deserved: {cpu: 2}") +
                     pod_yaml("old", "cpu: 1, a.b/tpu: 1", "", on_a));
  EXPECT_THAT(evicted_for(pod_yaml("train", "cpu: 1, a.b/tpu: 1", in_queue("web"))), IsEmpty());
  EXPECT_THAT(evicted_for(pod_yaml("mount", "cpu: 2, a.b/fuse: 1", in_queue("web"))), ElementsAre("old"));
}

TEST_F(Rights, OneCoolingPodHoldsUpOnlyTheClaimThatItWouldServe) {
  given(cluster, node_yaml("a", gpus(8)) + deserving("owner", 8) +
                     pods_yaml("mid", 7, one_gpu, "", "priority: 5") +
                     pod_yaml("decoy", one_gpu, "labels: {volcano.sh/cooldown-time: 1h}"));
  EXPECT_THAT(evicted_for(pods_yaml("new", 4, one_gpu, in_queue("owner"))), SizeIs(3));
  EXPECT_THAT(cluster.result("new-3").reason, HasSubstr("it waits for a pod whose protection will end"));
}

TEST_F(Rights, APodThatCannotBeEvictedDoesNotJoinABorrowingGang) {
  given(cluster, node_yaml("a", "cpu: 8, nvidia.com/gpu: 2") + deserving("owner", 2) +
                     gang_yaml("g", 2, one_gpu, "minMember: 2"));
  EXPECT_THAT(Effect(cluster, pod_yaml("shield", "cpu: 1",
                                       in_group("g") + ", labels: {volcano.sh/preemptable: 'false'}"))
                  .bound,
              IsEmpty());
  EXPECT_THAT(evicted_for(pod_yaml("new", one_gpu, in_queue("owner"))), SizeIs(2));
}

TEST_F(Rights, APodIsNotEvictedForOneOfLowerPriorityThanItsOwn) {
  given(cluster,
        node_yaml("a", one_gpu) + class_yaml("low", 1) +
            gang_yaml("g", 1, one_gpu, "minMember: 1, priorityClassName: low", on("a", "priority: 200")));
  EXPECT_THAT(evicted_for(pod_yaml("lower", one_gpu, "", top_priority)), IsEmpty());
  EXPECT_THAT(evicted_for(pod_yaml("higher", one_gpu, "", "priority: 300")), ElementsAre("g-0"));
}

TEST_F(Rights, AGroupWithNoClassPreemptsWithItsPodsPriority) {
  given(cluster, node_yaml("a", one_gpu) + pod_yaml("old", one_gpu, "", on("a", "priority: 50")));
  EXPECT_THAT(evicted_for(gang_yaml("g", 1, one_gpu, "minMember: 1", top_priority)), ElementsAre("old"));
}

TEST_F(Rights, ReplicasBreakAGangUnlessTheirOwnerDeclaresAMinimum) {
  for (const bool declared : {false, true}) {
    TestCluster own(config_with({}));
    given(own, node_yaml("a", gpus(3)) + gang_yaml("g", 2, one_gpu, "minMember: 2", on_a));
    own.simulation().apply(OwnerObject{"default", "u", 1, declared});
    const std::string owned =
        "ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: r, uid: u, controller: true}]";
    EXPECT_THAT(Effect(own, pods_yaml("web", 2, one_gpu, owned, top_priority)).evicted,
                SizeIs(declared ? 0 : 2));
  }
}

TEST_F(Rights, AShareOfCpuProtectsNoGpu) {
  given(cluster, node_yaml("a", "cpu: 8, nvidia.com/gpu: 1") + queue_yaml("web", "deserved: {cpu: 8}") +
                     deserving("owner", 1) +
                     pod_yaml("old", "cpu: 1, nvidia.com/gpu: 1", in_queue("web"), on_a));
  EXPECT_THAT(evicted_for(pod_yaml("new", one_gpu, in_queue("owner"))), ElementsAre("old"));
}

TEST_F(Rights, AQueueAboveItsShareOfCpuReclaimsNoCpuThatIsShort) {
  given(cluster, node_yaml("a", "cpu: 4, nvidia.com/gpu: 2") +
                     queue_yaml("owner", "deserved: {cpu: 1, nvidia.com/gpu: 2}") +
                     pod_yaml("old", "cpu: 3, nvidia.com/gpu: 2", "", on_a));
  EXPECT_THAT(evicted_for(pod_yaml("greedy", "cpu: 2, nvidia.com/gpu: 1", in_queue("owner"))), IsEmpty());
  EXPECT_THAT(evicted_for(pod_yaml("modest", "cpu: 1, nvidia.com/gpu: 1", in_queue("owner"))),
              ElementsAre("old"));
}

TEST_F(Rights, ADepartmentsShareCountsOnlyAgainstOtherDepartmentsAboveTheirs) {
  given(cluster, node_yaml("a", gpus(3)) + deserving("ours", 3) + deserving("fair", 1) +
                     deserving("greedy", 0) + queue_yaml("red", "parent: ours") +
                     queue_yaml("mate", "parent: ours") + queue_yaml("green", "parent: fair") +
                     queue_yaml("blue", "parent: greedy") +
                     pod_yaml("blue", one_gpu, in_queue("blue"), on("a", "priority: 9")) +
                     pod_yaml("green", one_gpu, in_queue("green"), on_a) +
                     pod_yaml("mate", one_gpu, in_queue("mate"), on_a));
  EXPECT_THAT(evicted_for(pods_yaml("new", 2, one_gpu, in_queue("red"))), ElementsAre("blue"));
  EXPECT_THAT(cluster.result("blue").reason, HasSubstr("queue ours is within its share"));
}

TEST_F(Rights, AScatteredBorrowerKeepsItsShareIfItsPodsHaveNoOtherPlace) {
  given(cluster, node_yaml("a", gpus(4)) + node_yaml("b", gpus(4), "", "unschedulable: true") +
                     deserving("red", 3) + deserving("owner", 4) +
                     pods_yaml("old", 4, one_gpu, in_queue("red"), on_a));
  EXPECT_THAT(evicted_for(pod_yaml("new", gpus(4), in_queue("owner"))), IsEmpty());
  EXPECT_THAT(evicted_for(node_yaml("c", gpus(3))), SizeIs(4));
}

TEST_F(Rights, ACooldownDoesNotPushTheEvictionOntoAHigherPriority) {
  given(cluster, node_yaml("a", one_gpu) + node_yaml("b", one_gpu) + deserving("owner", 1) +
                     pod_yaml("low", one_gpu, "labels: {volcano.sh/cooldown-time: 2m}") +
                     pod_yaml("mid", one_gpu, "", "priority: 5"));
  EXPECT_THAT(evicted_for(pod_yaml("new", one_gpu, in_queue("owner"))), IsEmpty());
  cluster.advance(121'000);
  EXPECT_THAT(evicted_for(""), ElementsAre("low"));
}

TEST_F(Rights, APodThatCannotBeEvictedBorrowsOnlyWhatNobodyDeserves) {
  const std::string pinned = in_queue("red") + ", labels: {volcano.sh/preemptable: 'false'}";
  given(cluster, node_yaml("a", gpus(8)) + deserving("red", 2) + deserving("blue", 5));
  EXPECT_THAT(Effect(cluster, pods_yaml("pinned", 5, one_gpu, pinned)).bound, SizeIs(3));
  EXPECT_EQ(cluster.result("pinned-3").reason,
            "it cannot be evicted, so it may not borrow nvidia.com/gpu that other queues than red deserve");
  EXPECT_THAT(Effect(cluster, pod_yaml("willing", one_gpu, in_queue("red"))).bound, SizeIs(1));
  EXPECT_THAT(Effect(cluster, deserving("blue", 4)).bound, ElementsAre("pinned-3"));
}

TEST_F(Rights, WithoutReclaimAnyPodMayBorrow) {
  TestCluster own(config_with({"capacity"}, "actions = ['enqueue', 'allocate']"));
  given(own, node_yaml("a", one_gpu) + deserving("blue", 1));
  EXPECT_THAT(Effect(own, pod_yaml("pinned", one_gpu, "labels: {volcano.sh/preemptable: 'false'}")).bound,
              SizeIs(1));
}

TEST_F(Rights, ABorrowerCannotMarkItselfUnevictableOnceItRuns) {
  given(cluster, node_yaml("a", one_gpu) + deserving("owner", 1) + pod_yaml("old", one_gpu, "uid: u", on_a));
  given(cluster, pod_yaml("old", one_gpu, "uid: u, labels: {volcano.sh/preemptable: 'false'}", on_a));
  EXPECT_THAT(cluster.warnings, ElementsAre(testing::Field(&WarningEvent::reason, "StaysPreemptable")));
  EXPECT_THAT(evicted_for(pod_yaml("new", one_gpu, in_queue("owner"))), ElementsAre("old"));
}

std::string marked(std::string yaml, std::string_view message) {
  return yaml.insert(
      yaml.rfind('}'),
      concat(
          ", status: {conditions: [{type: DisruptionTarget, status: 'True', reason: PreemptionByScheduler, "
          "lastTransitionTime: '2026-01-01T00:01:00Z', message: '",
          message, "'}]}"));
}

std::string gang_pod(std::string_view name, std::string_view created = "00:00:00") {
  return pod_yaml(name, "cpu: 1", concat(in_group("g"), ", creationTimestamp: '2026-01-01T", created, "Z'"),
                  on_a);
}

TEST_F(Rights, AnEvictionThatWasBegunIsFinished) {
  cluster.apply(node_yaml("a", "cpu: 8") + group_yaml("g", "minMember: 4") +
                marked(gang_pod("g-0"), "reclaimed by pod default/x: why") + gang_pod("g-1") +
                gang_pod("g-2") + gang_pod("replacement", "00:02:00"));
  const std::vector<Decision> decisions = cluster.settle();
  EXPECT_THAT(names_in(decisions, &Decision::evictions), ElementsAre("g-0", "g-1", "g-2"));
  EXPECT_EQ(decisions.at(0).evictions.at(2).reason, "reclaimed by pod default/x: why");
  EXPECT_EQ(decisions.at(0).evictions.at(2).kind, EvictionKind::Reclaim);
}

TEST_F(Rights, TheMarkOnAFinishedPodMeansNothing) {
  std::string failed = marked(gang_pod("g-0"), "preempted by pod default/x: why");
  failed.insert(failed.find("conditions:"), "phase: Failed, ");
  EXPECT_THAT(
      evicted_for(node_yaml("a", "cpu: 8") + group_yaml("g", "minMember: 2") + failed + gang_pod("g-1")),
      IsEmpty());
}

TEST_F(Rights, AMarkedSurplusPodGoesAloneAndAnotherSchedulersMarkMeansNothing) {
  EXPECT_THAT(evicted_for(node_yaml("a", "cpu: 8") + group_yaml("g", "minMember: 2") +
                          marked(gang_pod("g-0"), "preempted by pod default/x: why") +
                          marked(gang_pod("g-1"), "default-scheduler: preempting") + gang_pod("g-2")),
              ElementsAre("g-0"));
}

}  // namespace
}  // namespace scoria::host
