// What PodGroups reserve, when their owners write their status, and what waits at a queue's gate.
#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

constexpr Millis admission_timeout = 600'000;

std::string group_in_phase(std::string_view name, std::string_view spec, std::string_view phase) {
  return with_phase(group_yaml(name, spec), phase);
}

class Reservations : public testing::Test {
 protected:
  Reservations() { given(cluster, node_yaml("a", "cpu: 8") + queue_yaml("small", "capability: {cpu: 2}")); }

  std::string reserved() { return cluster.amount(cluster.queue("root").reserved.sums(), "cpu"); }
  std::string_view phase(std::string_view name) const { return name_of(cluster.job(name).phase); }
  void wait(Millis duration) {
    cluster.advance(duration);
    cluster.settle();
  }

  TestCluster cluster{config_with({"capacity"}, "starvation_timeout = '0s'")};
};

TEST_F(Reservations, AGroupThatArrivesAdmittedIsCheckedAndKeepsItsPlaceIfItFits) {
  given(cluster, group_yaml("older", "minResources: {cpu: 8}") +
                     group_in_phase("forged", "queue: small, minResources: {cpu: 3}", "Inqueue") +
                     group_in_phase("lost", "queue: nowhere, minResources: {cpu: 3}", "Inqueue") +
                     group_in_phase("honest", "queue: small, minResources: {cpu: 2}", "Inqueue"));
  EXPECT_EQ(phase("forged"), "Pending");
  EXPECT_EQ(phase("lost"), "Pending");
  EXPECT_EQ(phase("honest"), "Inqueue");
  EXPECT_EQ(phase("older"), "Pending");
  EXPECT_EQ(reserved(), "2");
}

TEST_F(Reservations, ARaisedOneIsAdmittedAnew) {
  given(cluster, group_yaml("g", "queue: small, minResources: {cpu: 1}"));
  given(cluster, group_yaml("g", "queue: small, minResources: {cpu: 2}"));
  EXPECT_EQ(reserved(), "2");
  given(cluster, group_yaml("g", "queue: small, minResources: {cpu: 1000}"));
  EXPECT_EQ(phase("g"), "Pending");
  EXPECT_EQ(reserved(), "0");
}

TEST_F(Reservations, OneThatWasLoweredIsNotRaisedAgainUnchecked) {
  const auto group = [](std::string_view name, int cpus) {
    return group_yaml(name, concat("queue: small, minResources: {cpu: ", cpus, "}"));
  };
  for (const std::string& edit : {group("a", 2), group("a", 0), group("b", 2), group("a", 2)})
    given(cluster, edit);
  EXPECT_EQ(phase("a"), "Pending");
  EXPECT_EQ(reserved(), "2");
}

TEST_F(Reservations, AShareInOneResourceIsNoRightToAllOfAnother) {
  given(cluster, node_yaml("a", "cpu: 8, memory: 8Gi") + queue_yaml("x", "deserved: {memory: 4Gi}") +
                     queue_yaml("z", "deserved: {memory: 4Gi}") +
                     group_yaml("greedy", "queue: x, minResources: {cpu: 8, memory: 1Gi}"));
  given(cluster, group_yaml("modest", "queue: z, minResources: {cpu: 1, memory: 1Gi}"));
  EXPECT_EQ(phase("modest"), "Inqueue");
  EXPECT_EQ(phase("greedy"), "Pending");
}

TEST_F(Reservations, AJobThatIsBackingOffDisplacesNobody) {
  given(cluster, queue_yaml("x", "deserved: {cpu: 8}") + gang_yaml("hopeless", 1, "cpu: 8",
                                                                   "queue: x, minResources: {cpu: 8}",
                                                                   "nodeSelector: {pool: absent}"));
  given(cluster, group_yaml("borrower", "minResources: {cpu: 8}"));
  EXPECT_EQ(phase("hopeless"), "Pending");
  EXPECT_EQ(phase("borrower"), "Inqueue");
}

TEST_F(Reservations, ARunningJobGainsNothingByRaisingItsOwn) {
  given(cluster, gang_yaml("g", 1, "cpu: 1", "queue: small, minResources: {cpu: 1}"));
  given(cluster, group_yaml("g", "queue: small, minResources: {cpu: 1000}") +
                     group_yaml("other", "minResources: {cpu: 6}"));
  EXPECT_EQ(phase("g"), "Running");
  EXPECT_EQ(phase("other"), "Inqueue");
}

TEST_F(Reservations, AGatedPodSmugglesNoneIn) {
  given(cluster, gang_yaml("g", 1, "cpu: 1000", "queue: small, minResources: {cpu: 1000}",
                           "schedulingGates: [{name: example.com/hold}]"));
  cluster.remove_pod("g-0");
  cluster.settle();
  EXPECT_EQ(reserved(), "0");
}

TEST_F(Reservations, TheyFollowTheLimitsOfANewQueueOrALoweredCapability) {
  given(cluster, group_yaml("moved", "minResources: {cpu: 3}") +
                     group_yaml("old", "queue: small, minResources: {cpu: 1}") +
                     group_yaml("young", "queue: small, minResources: {cpu: 1}"));
  given(cluster, group_yaml("moved", "queue: small, minResources: {cpu: 3}"));
  EXPECT_EQ(reserved(), "2");
  given(cluster, queue_yaml("small", "capability: {cpu: 1}"));
  EXPECT_EQ(phase("old"), "Inqueue");
  EXPECT_EQ(phase("young"), "Pending");
}

TEST_F(Reservations, ABorrowersYieldToAQueueWithinItsShare) {
  given(cluster, queue_yaml("owner", "deserved: {cpu: 4}") + group_yaml("old", "minResources: {cpu: 4}") +
                     group_yaml("young", "minResources: {cpu: 4}"));
  given(cluster, group_yaml("claimant", "queue: owner, minResources: {cpu: 4}") +
                     group_yaml("beyond", "queue: owner, minResources: {cpu: 4}"));
  EXPECT_EQ(phase("claimant"), "Inqueue");
  EXPECT_EQ(phase("old"), "Inqueue");
  EXPECT_EQ(phase("young"), "Pending");
  EXPECT_EQ(phase("beyond"), "Pending");
}

TEST_F(Reservations, WhatARunningJobNeverUsesEndsInTime) {
  given(cluster, gang_yaml("g", 1, "cpu: 1", "minResources: {cpu: 8}"));
  given(cluster, group_yaml("next", "minResources: {cpu: 7}"));
  wait(admission_timeout - 1);
  EXPECT_EQ(phase("next"), "Pending");
  wait(1);
  EXPECT_EQ(phase("next"), "Inqueue");
  EXPECT_EQ(phase("g"), "Running");
}

TEST_F(Reservations, AJobThatNoNodeCouldServeHasNoneAndStartsWhenOneComes) {
  given(cluster,
        gang_yaml("typo", 2, "cpu: 4", "minMember: 2, minResources: {cpu: 8}", "nodeSelector: {pool: b}"));
  EXPECT_EQ(reserved(), "0");
  EXPECT_THAT(cluster.result("typo-0").reason, HasSubstr("0 of 1 nodes fit"));
  EXPECT_THAT(Effect(cluster, node_yaml("b", "cpu: 8", "labels: {pool: b}")).bound,
              ElementsAre("typo-0", "typo-1"));
}

TEST_F(Reservations, AJobThatWaitsForOthersToEndKeepsItsOwn) {
  cluster.answers_binds = false;
  given(cluster, node_yaml("b", "cpu: 4") + pod_yaml("in-the-way", "cpu: 5"));
  given(cluster, gang_yaml("g", 1, "cpu: 6", "minResources: {cpu: 6}"));
  EXPECT_EQ(phase("g"), "Inqueue");
  EXPECT_EQ(reserved(), "6");
}

TEST_F(Reservations, AnExpiredJobIsAdmittedAgainWhenItsControllerMustMakePods) {
  const auto spec = [](int members) { return concat("minMember: ", members, ", minResources: {cpu: 6}"); };
  given(cluster, node_yaml("b", "cpu: 2") + pod_yaml("in-the-way", "cpu: 3", "", on_a));
  given(cluster, gang_yaml("g", 2, "cpu: 3", spec(2)));
  wait(admission_timeout);
  ASSERT_EQ(phase("g"), "Pending");
  cluster.remove_pod("g-1");
  cluster.settle();
  EXPECT_EQ(phase("g"), "Inqueue");

  given(cluster, pod_yaml("g-1", "cpu: 3", in_group("g")));
  wait(admission_timeout);
  ASSERT_EQ(phase("g"), "Pending");
  given(cluster, group_yaml("g", spec(3)));
  EXPECT_EQ(phase("g"), "Inqueue");

  // The third pod does not come, so the job takes turns with the others.
  wait(admission_timeout);
  EXPECT_EQ(phase("g"), "Pending");
  wait(admission_timeout);
  EXPECT_EQ(phase("g"), "Inqueue");
}

constexpr std::string_view queue_gate =
    "schedulingGates: [{name: scheduling.volcano.sh/queue-allocation-gate}]";

class Gates : public testing::Test {
 protected:
  Gates() { given(cluster, node_yaml("a", "cpu: 4") + queue_yaml("q", "capability: {cpu: 8}")); }

  std::vector<std::string> ungated(const std::string& yaml = "") {
    if (!yaml.empty()) cluster.apply(yaml);
    std::vector<std::string> names;
    for (const Decision& decision : cluster.settle()) {
      for (const ObjectName& pod : decision.ungated) names.push_back(pod.name);
    }
    return names;
  }

  TestCluster cluster{config_with({"capacity"}, "starvation_timeout = '0s'")};
};

TEST_F(Gates, OnlyPodsWithinTheQuotaGetToAskForNodes) {
  EXPECT_THAT(ungated(pods_yaml("p", 3, "cpu: 4", in_queue("q"), queue_gate)), ElementsAre("p-0", "p-1"));
  EXPECT_EQ(cluster.result("p-0").node, "a");
  EXPECT_TRUE(cluster.pod("p-1").pending_reason->more_nodes_help);
  EXPECT_EQ(cluster.result("p-2").reason,
            "queue q: cpu needs 8, has 4 left of capability 8, with the pods that have passed its gate");

  // A pod that gets no node holds the others up for a time only.
  cluster.advance(admission_timeout);
  EXPECT_THAT(ungated(), ElementsAre("p-2"));
}

TEST_F(Gates, AGangPassesWholeOrNotAtAll) {
  EXPECT_THAT(ungated(gang_yaml("wide", 3, "cpu: 3", "queue: q, minMember: 3", queue_gate)), IsEmpty());
  EXPECT_THAT(ungated(gang_yaml("g", 1, "cpu: 3", "queue: q, minMember: 2", queue_gate)), IsEmpty());
  EXPECT_THAT(cluster.result("g-0").reason, HasSubstr("gang of 2 has only 1"));
  EXPECT_THAT(ungated(pods_yaml("more", 2, "cpu: 3", in_group("g"), queue_gate)),
              ElementsAre("g-0", "more-0"));
  cluster.remove_pod("g-0");
  EXPECT_THAT(ungated(), ElementsAre("more-1"));
}

TEST_F(Gates, APodPassesIfItMayPreemptWhatFillsItsQueue) {
  given(cluster, node_yaml("b", "cpu: 4") + pods_yaml("low", 2, "cpu: 4", in_queue("q")));
  const Effect effect(cluster,
                      pod_yaml("high", "cpu: 4", in_queue("q"), concat("priority: 9, ", queue_gate)));
  EXPECT_THAT(effect.bound, ElementsAre("high"));
}

TEST_F(Gates, GatedPodsCountForAdmissionAndAsDemand) {
  EXPECT_THAT(ungated(gang_yaml("g", 1, "cpu: 9", "queue: q, minResources: {cpu: 9}", queue_gate)),
              IsEmpty());
  EXPECT_EQ(cluster.job("g").phase, GroupPhase::Pending);
  EXPECT_THAT(cluster.result("g-0").reason, HasSubstr("cpu needs 9, has 8 left of capability 8"));
  EXPECT_EQ(cluster.amount(cluster.queue("q").demand.sums(), "cpu"), "9");
}

TEST_F(Gates, APodWithAnotherGateIsLeftAlone) {
  EXPECT_THAT(
      ungated(pod_yaml("p", "", "",
                       "schedulingGates: [{name: scheduling.volcano.sh/queue-allocation-gate}, {name: b}]")),
      IsEmpty());
  EXPECT_THAT(ungated(pod_yaml("p", "", "", queue_gate)), ElementsAre("p"));
}

}  // namespace
}  // namespace scoria::host
