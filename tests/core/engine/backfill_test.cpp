// Reservations with a start time, and the pods that may run in reserved room meanwhile.
#include "core/engine/timed_manifests.hpp"

namespace scoria::host {
namespace {

using testing::Not;
using testing::UnorderedElementsAre;

/// Half of the only node is taken by the pod `running`, and the pod `wide` needs all of it.
void block(TestCluster& cluster, std::string_view spec, std::string_view metadata = "") {
  given(cluster, gpu_node("a") + pod_yaml("running", gpus(4), metadata, spec));
  given(cluster, pod_yaml("wide", gpus(8)));
}

TEST(Backfill, AJobIsToldByWhenItStarts) {
  TestCluster cluster(default_config);
  block(cluster, limited_to(2 * hour));
  EXPECT_THAT(
      cluster.result("wide").reason,
      HasSubstr(concat("it is first in line in queue default; room is reserved for it, and it starts by ",
                       format_time(now_of(cluster) + 2 * hour + default_grace))));
  EXPECT_EQ(cluster.amount(cluster.queue("default").allocated.sums(), "nvidia.com/gpu"), "4");
}

/// The pod `first` takes all the quota of queue q while its Binding is still on its way.
void fill_quota_with_a_binding_pod(TestCluster& cluster) {
  cluster.answers_binds = false;
  given(cluster, gpu_node("a") + queue_yaml("q", concat("capability: {", gpus(4), "}")) +
                     pod_yaml("first", gpus(4), in_queue("q"), limited_to(hour)));
  ASSERT_EQ(cluster.pod("first").state(), PodState::Binding);
}

TEST(Backfill, QuotaIsReservedBehindAPodThatIsStillBeingBound) {
  TestCluster cluster(default_config);
  fill_quota_with_a_binding_pod(cluster);
  given(cluster, pod_yaml("next", gpus(1), in_queue("q")));
  EXPECT_THAT(cluster.result("next").reason, HasSubstr("is reserved for it"));
}

TEST(Backfill, AnOldGroupWithoutPodsIsAdmittedBehindAPodThatIsStillBeingBound) {
  TestCluster cluster(default_config);
  fill_quota_with_a_binding_pod(cluster);
  given(cluster, group_yaml("g", concat("queue: q, minMember: 1, minResources: {", gpus(4), "}")));
  EXPECT_FALSE(cluster.job("g").admitted);
  after(cluster, Settings().starvation_timeout + minute);
  EXPECT_TRUE(cluster.job("g").admitted);
}

TEST(Backfill, PlacesInLineStayTrue) {
  TestCluster cluster(no_eviction);
  block(cluster, limited_to(hour));
  given(cluster, class_yaml("high", 10) + pods_yaml("next", 12, gpus(8)));
  EXPECT_THAT(cluster.result("next-8").reason, HasSubstr("it is number 10 in line"));
  EXPECT_THAT(cluster.result("next-9").reason, HasSubstr("at least 10 jobs are ahead of it"));
  given(cluster, pod_yaml("urgent", gpus(8), "", "priorityClassName: high"));
  EXPECT_THAT(cluster.result("wide").reason, testing::EndsWith("it is number 2 in line in queue default"));
  EXPECT_THAT(cluster.result("next-8").reason, HasSubstr("at least 10 jobs are ahead of it"));
  for (const char* pod : {"urgent", "next-0"}) cluster.remove_pod(pod);
  cluster.settle();
  EXPECT_THAT(cluster.result("next-9").reason, HasSubstr("it is number 10 in line"));
}

TEST(Backfill, AnEstimateGivesNoPromise) {
  TestCluster cluster(default_config);
  block(cluster, "", annotated("scoria/expected-run-time", "90m"));
  EXPECT_THAT(cluster.result("wide").reason,
              HasSubstr(concat("it starts at about ", format_time(now_of(cluster) + 90 * minute))));
  after(cluster, 91 * minute);
  EXPECT_THAT(cluster.result("wide").reason,
              HasSubstr("waits for pod default/running, whose end is not known"));
}

TEST(Backfill, OnlyAPodThatEndsInTimeUsesTheRoomWithoutEviction) {
  TestCluster cluster(no_eviction);
  block(cluster, limited_to(2 * hour));
  const Effect effect(cluster, pod_yaml("endless", gpus(1)) +
                                   pod_yaml("late", gpus(1), "", limited_to(2 * hour + 1000)) +
                                   pod_yaml("exact", gpus(1), "", limited_to(2 * hour)));
  EXPECT_THAT(effect.bound, ElementsAre("exact"));
  EXPECT_THAT(cluster.result("endless").reason, HasSubstr("reserved for "));
  EXPECT_THAT(cluster.result("endless").reason, HasSubstr("it is number 2 in line"));
  EXPECT_THAT(cluster.result("endless").reason, Not(HasSubstr("short of")));
  cluster.remove_pod("running");
  cluster.remove_pod("exact");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("wide"));
}

TEST(Backfill, APodThatTheReservationHasRoomBesideNeedsNoLimit) {
  TestCluster cluster(no_eviction);
  given(cluster, gpu_node("a") + pod_yaml("running", gpus(4), "", limited_to(hour)));
  given(cluster, pod_yaml("six", gpus(6)));
  EXPECT_THAT(Effect(cluster, pods_yaml("endless", 3, gpus(1))).bound, ElementsAre("endless-0", "endless-1"));
}

TEST(Backfill, TheReservationTakesTheNodeThatComesFreeSoonest) {
  TestCluster cluster(no_eviction);
  given(cluster, gpu_node("a") + gpu_node("b") +
                     pod_yaml("slow", gpus(7), "", concat("nodeName: a, ", limited_to(9 * hour))) +
                     pod_yaml("quick", gpus(4), "", concat("nodeName: b, ", limited_to(hour))));
  given(cluster, pod_yaml("wide", gpus(8)));
  EXPECT_THAT(Effect(cluster, pods_yaml("endless", 2, gpus(1))).bound, ElementsAre("endless-0"));
  EXPECT_EQ(cluster.result("endless-0").node, "a");
}

TEST(Backfill, AJobsDeadlineCountsFromItsStart) {
  TestCluster cluster(no_eviction);
  given(cluster,
        gpu_node("a") +
            "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {activeDeadlineSeconds: 7200, "
            "template: {spec: {schedulerName: scoria, containers: [{name: m, resources: {limits: "
            "{nvidia.com/gpu: 4}}}]}}}, status: {startTime: '2030-01-01T00:00:00Z'}}\n");
  given(cluster, pod_yaml("wide", gpus(8)));
  EXPECT_THAT(cluster.result("wide").reason, HasSubstr("it starts by 2030-01-01T02:00:30Z"));
}

TEST(Backfill, AJobsDeadlineCountsBeforeItsStartIsRecorded) {
  TestCluster cluster(default_config);
  block(cluster, limited_to(hour));
  given(cluster,
        "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {activeDeadlineSeconds: 7200, "
        "template: {spec: {schedulerName: scoria, containers: [{name: m, resources: {limits: "
        "{nvidia.com/gpu: 4}}}]}}}}\n");
  EXPECT_THAT(cluster.result("j-0").reason, HasSubstr("reserved for pod default/wide"));
}

TEST(Backfill, WithNoLimitsTheRoomIsLentAndTheBorrowerLeavesLast) {
  TestCluster cluster(default_config);
  block(cluster, "");
  after(cluster, 5 * minute);
  ASSERT_TRUE(cluster.pod("wide").job->reservation);
  EXPECT_THAT(Effect(cluster, pod_yaml("borrower", gpus(4))).bound, ElementsAre("borrower"));
  EXPECT_THAT(after(cluster, 3 * hour).evicted, IsEmpty());
  cluster.remove_pod("running");
  const Effect effect(cluster);
  EXPECT_THAT(effect.evicted, ElementsAre("borrower"));
  EXPECT_THAT(effect.bound, ElementsAre("wide"));
  EXPECT_THAT(cluster.result("borrower").reason, HasSubstr("it ran in room that is reserved for that job"));
}

TEST(Backfill, AJobIsDisplacedOnlyOnce) {
  TestCluster cluster(default_config);
  block(cluster, "");
  after(cluster, 5 * minute);
  given(cluster, pod_yaml("first-try", gpus(4), owned_by("Trainer", "t")));
  cluster.remove_pod("running");
  ASSERT_THAT(Effect(cluster).evicted, ElementsAre("first-try"));
  cluster.remove_pod("wide");
  block(cluster, "");
  after(cluster, 5 * minute);
  EXPECT_THAT(Effect(cluster, pod_yaml("second-try", gpus(4), owned_by("Trainer", "t"))).bound, IsEmpty());
  EXPECT_THAT(Effect(cluster, pod_yaml("other", gpus(4))).bound, ElementsAre("other"));
}

TEST(Backfill, WhatCouldNotBeEvictedBorrowsNothing) {
  for (const bool evicts : {true, false}) {
    TestCluster cluster(evicts ? default_config : no_eviction);
    block(cluster, "");
    after(cluster, 5 * minute);
    EXPECT_THAT(
        Effect(cluster, pod_yaml("p", gpus(4), evicts ? annotated("volcano.sh/preemptable", "false") : ""))
            .bound,
        IsEmpty());
  }
}

TEST(Backfill, APodUnderABudgetOrWithACooldownBorrowsNothing) {
  TestCluster cluster(default_config);
  block(cluster, "", annotated("scoria/expected-run-time", "2h"));
  const std::string budget =
      "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, "
      "spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}\n";
  const std::string false_estimate =
      "annotations: {scoria/expected-run-time: 1s, volcano.sh/cooldown-time: 1s}";
  EXPECT_THAT(Effect(cluster, budget + pod_yaml("web", gpus(1), "labels: {app: web}") +
                                  pod_yaml("liar", gpus(1), false_estimate) + pod_yaml("plain", gpus(1)))
                  .bound,
              ElementsAre("plain"));
}

TEST(Backfill, ALoanOutlastsAProtectionThatPasses) {
  TestCluster cluster(default_config);
  block(cluster, "");
  after(cluster, 5 * minute);
  given(cluster, pod_yaml("borrower", gpus(4)));
  given(cluster, pod_yaml("borrower", gpus(4), annotated("volcano.sh/cooldown-time", "1h"), on_a));
  cluster.remove_pod("running");
  EXPECT_THAT(Effect(cluster).evicted, IsEmpty());
  EXPECT_THAT(after(cluster, hour + minute).evicted, ElementsAre("borrower"));
}

TEST(Backfill, RaisingAJobsDeadlinePutsOffNoPromise) {
  TestCluster cluster(default_config);
  block(cluster, limited_to(2 * hour));
  const auto job = [start = format_time(now_of(cluster))](Millis limit) {
    return concat("---\n{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {", limited_to(limit),
                  ", template: {spec: {schedulerName: scoria, containers: [{name: m, resources: {limits: {",
                  gpus(4), "}}}]}}}, status: {startTime: '", start, "'}}\n");
  };
  ASSERT_THAT(Effect(cluster, job(10 * minute)).bound, ElementsAre("j-0"));
  given(cluster, job(100 * hour));
  EXPECT_THAT(after(cluster, 2 * hour).evicted, ElementsAre("j-0"));
}

TEST(Backfill, TheOldestJobGetsNodesThatSeveralQueuesHaveReserved) {
  TestCluster cluster(no_eviction);
  given(cluster, queue_yaml("red", "") + queue_yaml("blue", ""));
  const auto submit = [&](std::string_view queue, int number) {
    cluster.apply(pod_yaml(concat(queue, "-", number), gpus(8), in_queue(queue),
                           concat(limited_to(2 * hour), ", nodeSelector: {team: ", queue, "}")));
  };
  given(cluster, gpu_node("a", "labels: {team: red}") + gpu_node("b", "labels: {team: blue}"));
  for (const int number : {0, 1}) {
    for (const char* queue : {"red", "blue"}) submit(queue, number);
    cluster.settle();
  }
  given(cluster, gang_yaml("wide", 2, gpus(8), "minMember: 2"));
  std::vector<std::string> bound;
  for (const int number : {0, 1}) {
    for (const char* queue : {"red", "blue"}) {
      after(cluster, 10 * minute);
      submit(queue, number + 2);
      cluster.remove_pod(concat(queue, "-", number));
      std::ranges::copy(Effect(cluster).bound, std::back_inserter(bound));
    }
  }
  EXPECT_THAT(bound, ElementsAre("red-1", "blue-1", "wide-0", "wide-1"));
}

TEST(Backfill, ABorrowerHasLeftByThePromisedStart) {
  TestCluster cluster(default_config);
  block(cluster, limited_to(hour));
  cluster.answers_evictions = false;
  ASSERT_THAT(Effect(cluster, pod_yaml("borrower", gpus(4))).bound, ElementsAre("borrower"));
  EXPECT_THAT(after(cluster, hour - 1000).evicted, IsEmpty());
  EXPECT_THAT(after(cluster, 1000).evicted, ElementsAre("borrower"));
}

TEST(Backfill, ANewLeaderKnowsTheBorrowers) {
  TestCluster old(default_config);
  block(old, "");
  after(old, 5 * minute);
  given(old, pod_yaml("borrower", gpus(4)));

  TestCluster fresh(default_config);
  fresh.apply(gpu_node("a") + pod_yaml("wide", gpus(8)) + pod_yaml("borrower", gpus(4), "", on_a));
  fresh.advance(6 * minute);
  ASSERT_THAT(fresh.simulation().engine().restore_state(old.simulation().engine().save_state()), IsEmpty());
  EXPECT_THAT(Effect(fresh).evicted, ElementsAre("borrower"));
}

TEST(Backfill, NothingIsReservedForAJobThatADaemonSetBlocksForGood) {
  TestCluster cluster(no_eviction);
  given(cluster, gpu_node("a") + pod_yaml("agent", gpus(1), owned_by("DaemonSet", "d"), on_a) +
                     pod_yaml("wide", gpus(8)));
  after(cluster, hour);
  EXPECT_THAT(Effect(cluster, pod_yaml("small", gpus(1))).bound, ElementsAre("small"));
}

TEST(Backfill, AnotherQueueDoesNotTakeTheRoomAsItFrees) {
  TestCluster cluster(no_eviction);
  given(cluster, queue_yaml("other", "") + gpu_node("a") + pods_yaml("old", 4, gpus(2), "", on_a) +
                     pod_yaml("wide", gpus(8)));
  after(cluster, 5 * minute);
  given(cluster, pods_yaml("rival", 4, gpus(2), in_queue("other")));
  std::vector<std::string> bound;
  for (int i = 0; i < 4; ++i) {
    cluster.remove_pod(concat("old-", i));
    std::ranges::copy(after(cluster, 10 * minute).bound, std::back_inserter(bound));
  }
  EXPECT_THAT(bound, ElementsAre("wide"));
}

TEST(Backfill, AQueuesLimitIsGivenToItsPods) {
  TestCluster cluster(no_eviction);
  cluster.apply(annotated_queue("short", "scoria/max-run-time: 1h") + gpu_node("a") +
                pod_yaml("running", gpus(4), in_queue("short"), limited_to(5 * hour)));
  const std::vector<Decision> decisions = cluster.settle();
  ASSERT_EQ(decisions.size(), 1);
  EXPECT_THAT(decisions[0].binds[0].annotations,
              testing::Contains(testing::Pair("scoria/time-limit-seconds", "3600")));
  given(cluster, pod_yaml("wide", gpus(8)));
  EXPECT_THAT(cluster.result("wide").reason,
              HasSubstr(concat("by ", format_time(now_of(cluster) + hour + default_grace))));
}

TEST(Backfill, AnUnreadableEstimateGetsAWarning) {
  TestCluster cluster(default_config);
  EXPECT_THAT(
      Effect(cluster, gpu_node("a") + pod_yaml("p", gpus(1), annotated("scoria/expected-run-time", "soon")))
          .bound,
      ElementsAre("p"));
  EXPECT_THAT(cluster.warnings,
              testing::Contains(testing::Field(&WarningEvent::reason, "UnreadableRunTime")));
}

TEST(Backfill, AJobWithAReservationPreemptsAsSoonAsItMay) {
  TestCluster cluster(default_config);
  given(cluster, class_yaml("high", 10) + annotated_queue("q", "scoria/min-run-time: 10m") + gpu_node("a") +
                     pod_yaml("low", gpus(8), in_queue("q")));
  EXPECT_THAT(Effect(cluster, pod_yaml("urgent", gpus(8), in_queue("q"), "priorityClassName: high")).evicted,
              IsEmpty());
  EXPECT_THAT(after(cluster, 10 * minute - 1000).evicted, IsEmpty());
  EXPECT_THAT(after(cluster, 1000).evicted, ElementsAre("low"));
}

TEST(MinRunTime, ATeamCannotShieldItselfFromOutsiders) {
  TestCluster cluster(default_config);
  given(cluster, annotated_queue("dept", "scoria/min-run-time: 10m") +
                     annotated_queue("team", "scoria/min-run-time: 48h", "parent: dept") +
                     queue_yaml("owner", concat("deserved: {", gpus(8), "}")) + gpu_node("a") +
                     pod_yaml("squatter", gpus(8), in_queue("team")));
  EXPECT_THAT(Effect(cluster, pod_yaml("claimant", gpus(8), in_queue("owner"))).evicted, IsEmpty());
  EXPECT_THAT(after(cluster, 10 * minute).evicted, ElementsAre("squatter"));
}

/// A gang runs on both nodes, and an older job waits for one.
class LostMember : public testing::Test {
 protected:
  void SetUp() override {
    given(cluster, gpu_node("a") + gpu_node("b") + gang_yaml("gang", 2, gpus(8), "minMember: 2"));
    given(cluster, pod_yaml("rival", gpus(8), "creationTimestamp: '2020-01-01T00:00:00Z'"));
  }

  TestCluster cluster{default_config};
};

TEST_F(LostMember, ItsRoomIsKeptForItsReplacement) {
  cluster.remove_pod("gang-1");
  EXPECT_THAT(after(cluster, 5000).bound, IsEmpty());
  EXPECT_THAT(Effect(cluster, pod_yaml("gang-2", gpus(8), in_group("gang"))).bound, ElementsAre("gang-2"));
}

TEST_F(LostMember, ItsRoomIsGivenUpIfNoReplacementComes) {
  cluster.remove_pod("gang-1");
  cluster.settle();
  EXPECT_THAT(after(cluster, Settings().hold_timeout).bound, ElementsAre("rival"));
}

TEST_F(LostMember, AGangThatHasOnlyGrownIsNotEvicted) {
  given(cluster, group_yaml("gang", "minMember: 3") + pod_yaml("gang-2", gpus(8), in_group("gang")));
  EXPECT_THAT(after(cluster, hour).evicted, IsEmpty());
}

TEST_F(LostMember, TheGangWaitsForAStartThatIsPromisedSoon) {
  const std::string node = cluster.result("gang-1").node;
  cluster.remove_pod("gang-1");
  given(cluster,
        pod_yaml("squatter", gpus(8), "", concat("nodeName: ", node, ", ", limited_to(15 * minute))) +
            pod_yaml("gang-2", gpus(8), in_group("gang")));
  cluster.remove_pod("rival");
  for (int i = 0; i < 15; ++i) EXPECT_THAT(after(cluster, minute).evicted, IsEmpty());
  cluster.remove_pod("squatter");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("gang-2"));
}

TEST_F(LostMember, AGangThatIsDeletedKeepsNothing) {
  cluster.remove_pod("gang-0");
  cluster.remove_pod("gang-1");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("rival"));
}

TEST_F(LostMember, TheGangGivesUpItsCardsIfTheReplacementFindsNoRoom) {
  const std::string node = cluster.result("gang-1").node;
  cluster.remove_pod("gang-1");
  cluster.remove(gpu_node(node));
  given(cluster, pod_yaml("gang-2", gpus(8), in_group("gang")));
  EXPECT_THAT(after(cluster, 10 * minute - 1000).evicted, IsEmpty());
  const Effect effect = after(cluster, 1000);
  EXPECT_THAT(effect.evicted, UnorderedElementsAre("gang-0"));
  EXPECT_THAT(effect.bound, ElementsAre("rival"));
}

}  // namespace
}  // namespace scoria::host
