// What a long backlog costs, counted in turns.
#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

int turns_to_rest(TestCluster& cluster) {
  int turns = 0;
  for (; const std::optional<Decision> decision = cluster.simulation().step(); ++turns)
    cluster.simulation().answer(*decision);
  return turns;
}

TEST(Backlog, FreedRoomIsOfferedOnlyUntilOneOfManyAlikeFails) {
  TestCluster cluster(config_with({}));
  given(cluster, node_yaml("a", "cpu: 4") + pod_yaml("old", "cpu: 4", "", on_a) +
                     pods_yaml("huge", 100, "cpu: 5") + pods_yaml("small", 100, "cpu: 2"));
  cluster.remove_pod("old");
  EXPECT_EQ(turns_to_rest(cluster), 2);  // The sums rule out all but the two small pods that fit.
  EXPECT_EQ(cluster.result("small-1").node, "a");
  EXPECT_EQ(cluster.result("small-2").node, "");

  cluster.remove_pod("small-2");
  cluster.remove_pod("small-0");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("small-3"));
}

TEST(Backlog, AlikeGangsWaitAsOne) {
  TestCluster cluster(config_with({}));
  std::string gangs;
  for (int i = 0; i < 50; ++i) gangs += gang_yaml(concat("g", i), 2, "cpu: 2", "minMember: 2");
  given(cluster, node_yaml("a", "cpu: 4") + pod_yaml("old", "cpu: 4", "", on_a) + gangs);
  cluster.remove_pod("old");
  EXPECT_EQ(turns_to_rest(cluster), 2);  // One gang starts, and the next becomes the first in line.
  EXPECT_EQ(cluster.result("g0-1").node, "a");
}

TEST(Backlog, AllGetTheNewReasonWhenAnotherThingIsInTheWay) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster,
        node_yaml("a", "cpu: 4") + node_yaml("b", "cpu: 4") + queue_yaml("q", "capability: {cpu: 6}") +
            pod_yaml("old", "cpu: 4", in_queue("q"), on_a) + pods_yaml("p", 5, "cpu: 5", in_queue("q")));
  EXPECT_FALSE(cluster.pod("p-4").pending_reason->more_nodes_help);
  cluster.remove_pod("old");
  cluster.settle();
  EXPECT_TRUE(cluster.pod("p-4").pending_reason->more_nodes_help);
}

/// Two full nodes, and a backlog of every kind that cannot start.
class Blocked : public testing::Test {
 protected:
  static std::string full_node(std::string_view name, std::string_view metadata = "") {
    return node_yaml(name, "cpu: 64, nvidia.com/gpu: 2", concat("labels: {host: ", name, "}, ", metadata));
  }

  void SetUp() override {
    std::string yaml =
        class_yaml("high", 5) + queue_yaml("capped", "capability: {cpu: 1}") +
        "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {selector: "
        "{matchLabels: {app: guarded}}, maxUnavailable: 0}}\n";
    for (const std::string_view node : {"a", "b"}) {
      yaml +=
          full_node(node) +
          pod_yaml(concat("top-", node), "nvidia.com/gpu: 1", "", concat("priority: 9, nodeName: ", node)) +
          pod_yaml(concat("low-", node), "nvidia.com/gpu: 1", "labels: {app: guarded}",
                   concat("nodeName: ", node));
    }
    for (int i = 0; i < 20; ++i) {
      yaml += gang_yaml(concat("wide", i), 2, "nvidia.com/gpu: 2", "minMember: 2, priorityClassName: high") +
              pod_yaml(concat("unlike", i), concat("nvidia.com/gpu: 2, cpu: ", 1 + i), "", "priority: 5");
    }
    given(cluster, yaml + pods_yaml("guarded", 20, "nvidia.com/gpu: 1", "", "priority: 5") +
                       pods_yaml("over-quota", 20, "cpu: 2", in_queue("capped")) +
                       pods_yaml("unmounted", 20, "cpu: 1", "",
                                 "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]"));
  }

  int turns_after(const std::string& yaml) {
    cluster.apply(yaml);
    return turns_to_rest(cluster);
  }

  TestCluster cluster{config_with({"capacity", "pdb", "volumes"})};
};

TEST_F(Blocked, ANodesAnnotationWakesNobody) {
  EXPECT_EQ(turns_after(full_node("a", "annotations: {beat: '1'}")), 0);
}

TEST_F(Blocked, AnotherSchedulersPodWakesNobody) {
  EXPECT_EQ(turns_after(pod_yaml("theirs", "cpu: 1", "", "nodeName: a, schedulerName: other")), 0);
}

TEST_F(Blocked, AnUnrelatedStartWakesNobody) {
  EXPECT_EQ(turns_after(pod_yaml("fits", "cpu: 1", "", "priority: 9")), 1);
  EXPECT_NE(cluster.result("fits").node, "");
}

TEST_F(Blocked, ADepartureWakesOneOfEachClassThatTheSumsLeaveAChance) {
  given(cluster, pod_yaml("fits", "cpu: 1", "", "priority: 9"));
  cluster.remove_pod("fits");
  EXPECT_EQ(turns_to_rest(cluster), 2);  // One is guarded, and one is over its quota.
}

TEST_F(Blocked, TheLastObstaclesDepartureWakesTheFirstInLine) {
  cluster.remove_pod("top-a");
  cluster.remove_pod("low-a");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("unlike0"));
}

}  // namespace
}  // namespace scoria::host
