// The guards and the rate limit of the evictions that a plugin proposes.
#include "core/services/scripted_cluster.hpp"

namespace scoria::host {
namespace {

void run_pods(ScriptedCluster& cluster, int count, std::string_view metadata = "",
              std::string_view spec = "") {
  std::string yaml = node_yaml("n", "cpu: 100");
  for (int i = 0; i < count; ++i) yaml += pod_yaml(concat("p", i), "cpu: 1", metadata, spec);
  cluster.apply(yaml);
  cluster.settle();
  ASSERT_EQ(std::ssize(cluster.node("n").pods), count);
}

size_t evicted_after(ScriptedCluster& cluster, std::string_view script) {
  cluster.script(script);
  return cluster.evictions().size();
}

TEST(Proposals, OneIsCarriedOutWithItsReasonAndKind) {
  ScriptedCluster cluster;
  run_pods(cluster, 2);
  cluster.script("propose: p1, reason: it is idle");
  const std::vector<Eviction> evictions = cluster.evictions();
  ASSERT_EQ(evictions.size(), 1U);
  EXPECT_EQ(evictions[0].pod.name, "p1");
  EXPECT_EQ(evictions[0].reason, "evicted by plugin scripted: it is idle");
  EXPECT_EQ(cluster.seen("permit"), concat(int{SCORIA_EVICT_PROPOSAL}, " 1 1"));
  EXPECT_EQ(cluster.seen("eviction"), concat(int{SCORIA_EVICT_PROPOSAL}));
}

TEST(Proposals, APreemptionHasAnotherKind) {
  ScriptedCluster cluster;
  run_pods(cluster, 1);
  cluster.apply(pod_yaml("urgent", "cpu: 100", "", "priority: 100"));
  EXPECT_EQ(cluster.evictions().size(), 1U);
  EXPECT_EQ(cluster.seen("permit"), concat(int{SCORIA_EVICT_PREEMPT}, " 1 1"));
  EXPECT_EQ(cluster.seen("eviction"), concat(int{SCORIA_EVICT_PREEMPT}));
}

TEST(Proposals, AReasonIsNeededAndALongOneIsCut) {
  ScriptedCluster cluster;
  run_pods(cluster, 1);
  EXPECT_EQ(evicted_after(cluster, "propose: p, reason: ''"), 0U);
  cluster.script("propose: p, reason: " + std::string(100'000, 'x'));
  EXPECT_LT(cluster.evictions().at(0).reason.size(), 600U);
}

TEST(Proposals, APodThatIsLeavingIsEvictedOnce) {
  ScriptedCluster cluster;
  cluster.answers_evictions = false;
  run_pods(cluster, 1);
  cluster.script("propose: p");
  EXPECT_EQ(evicted_after(cluster, "propose: p, twice: set"), 1U);
  EXPECT_EQ(evicted_after(cluster, "propose: p"), 0U);
}

TEST(Proposals, TheRateLimitIsForAnyMinuteAndDropsTheRest) {
  ScriptedCluster cluster("proposals_per_minute = 3");
  run_pods(cluster, 10);
  EXPECT_EQ(evicted_after(cluster, "propose: p"), 3U);
  cluster.advance(one_minute - 1);
  EXPECT_EQ(evicted_after(cluster, "propose: p, try: '2'"), 0U);
  cluster.advance(1);
  EXPECT_EQ(cluster.evictions().size(), 0U);
  EXPECT_EQ(evicted_after(cluster, "propose: p, try: '3'"), 3U);
}

TEST(Proposals, NoneIsCarriedOutWhereEvictionIsOff) {
  for (const std::string_view settings :
       {"proposals_per_minute = 0", R"(actions = ["enqueue", "allocate"])"}) {
    ScriptedCluster cluster(settings);
    run_pods(cluster, 1);
    EXPECT_EQ(evicted_after(cluster, "propose: p"), 0U) << settings;
  }
}

TEST(Proposals, ProtectedPodsStay) {
  for (const auto& [metadata, spec] : std::initializer_list<std::pair<std::string_view, std::string_view>>{
           {"annotations: {volcano.sh/preemptable: 'false'}", ""},
           {"annotations: {volcano.sh/cooldown-time: 10m}", ""},
           {"annotations: {scheduling.volcano.sh/queue-name: patient}", ""},
           {"", "priorityClassName: system-node-critical"},
           {"", "nodeName: 'n', schedulerName: other"}}) {
    ScriptedCluster cluster;
    cluster.apply(
        "{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: patient, "
        "annotations: {scoria/min-run-time: 1h}}}");
    run_pods(cluster, 1, metadata, spec);
    EXPECT_EQ(evicted_after(cluster, "propose: p"), 0U) << metadata << spec;
  }
}

TEST(Proposals, ABudgetIsSpentOnlyOnce) {
  ScriptedCluster cluster;
  cluster.answers_evictions = false;
  cluster.apply(
      "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, "
      "spec: {selector: {matchLabels: {app: a}}}, status: {disruptionsAllowed: 1}}");
  cluster.apply(node_yaml("n", "cpu: 1"));
  for (const std::string_view name : {"p0", "p1", "p2"}) {
    cluster.apply(concat("{apiVersion: v1, kind: Pod, metadata: {name: ", name, ", labels: {app: a}}, ",
                         "spec: {schedulerName: scoria, nodeName: 'n', containers: [{name: main}]}, ",
                         "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}"));
  }
  EXPECT_EQ(evicted_after(cluster, "propose: p"), 1U);
}

TEST(Proposals, AGuardThatRefusesOrFailsSparesThePodAndUsesNoneOfTheLimit) {
  ScriptedCluster cluster("proposals_per_minute = 1");
  run_pods(cluster, 1);
  EXPECT_EQ(evicted_after(cluster, "propose: p, guard: set"), 0U);
  EXPECT_EQ(evicted_after(cluster, "propose: p, guard_fails: set"), 0U);
  EXPECT_EQ(evicted_after(cluster, "propose: p"), 1U);
}

TEST(Proposals, AFaultOrARestoreWithdrawsThem) {
  ScriptedCluster cluster;
  run_pods(cluster, 1);
  EXPECT_EQ(evicted_after(cluster, "propose: p, fail: set"), 0U);
  cluster.script("propose: p");
  cluster.engine().restore_state(cluster.engine().save_state());
  EXPECT_EQ(cluster.evictions().size(), 0U);
}

TEST(Proposals, AGangGoesWholeAndCountsOnceButASurplusPodGoesAlone) {
  for (const auto& [minimum, evicted] : {std::pair(3, 3U), std::pair(2, 1U)}) {
    ScriptedCluster cluster("proposals_per_minute = 1");
    cluster.apply(group_yaml("g", concat("minMember: ", minimum)));
    run_pods(cluster, 3, in_group("g"));
    EXPECT_EQ(evicted_after(cluster, "propose: p2"), evicted);
  }
}

TEST(Proposals, AProtectedMemberKeepsItsGang) {
  ScriptedCluster cluster;
  cluster.apply(group_yaml("g", "minMember: 2") +
                pod_yaml("kept", "cpu: 1",
                         "annotations: {scheduling.k8s.io/group-name: g, volcano.sh/preemptable: 'false'}") +
                pod_yaml("p", "cpu: 1", in_group("g")) + node_yaml("n", "cpu: 2"));
  cluster.settle();
  ASSERT_EQ(cluster.result("p").node, "n");
  EXPECT_EQ(evicted_after(cluster, "propose: p"), 0U);
}

TEST(Proposals, ATimersProposalFreesRoomForAWaitingPod) {
  ScriptedCluster cluster;
  run_pods(cluster, 1);
  cluster.apply(pod_yaml("next", "cpu: 100"));
  cluster.script("propose: p, " + cluster.in("timer", one_minute));
  cluster.sleep(one_minute - 1);
  EXPECT_EQ(cluster.result("next").node, "");
  cluster.sleep(1);
  EXPECT_EQ(cluster.result("next").node, "n");
}

}  // namespace
}  // namespace scoria::host
