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
  EXPECT_EQ(turns_to_rest(cluster), 4);  // One huge pod, two small ones that fit, and one that does not.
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
  EXPECT_EQ(turns_to_rest(cluster), 2);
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

}  // namespace
}  // namespace scoria::host
