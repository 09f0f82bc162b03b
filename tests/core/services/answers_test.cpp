// Answers that expire, keys that are asked for again, and the placement in a quota's charge.
#include "core/services/scripted_cluster.hpp"

namespace scoria::host {
namespace {

std::string two_pods_for_one_cpu() {
  return pod_yaml("older", "cpu: 1") + pod_yaml("younger", "cpu: 1");
}

/// Each queue has a waiting pod of its own name, and the one node is full.
void fill_two_queues(ScriptedCluster& cluster) {
  cluster.apply(queue_yaml("a", "priority: 5") + queue_yaml("b", "") + node_yaml("n", "cpu: 1") +
                pod_yaml("blocker", "cpu: 1", "", "nodeName: 'n', schedulerName: other") +
                pod_yaml("of-a", "cpu: 1", in_queue("a")) + pod_yaml("of-b", "cpu: 1", in_queue("b")));
  cluster.settle();
}

TEST(ValidUntil, ARefusalEndsAtItsTime) {
  for (const std::string_view where : {"", ", in_prepare: set"}) {
    ScriptedCluster cluster;
    cluster.script(concat(cluster.in("closed_until", one_minute), where));
    cluster.apply(node_yaml("n", "cpu: 1") + pod_yaml("p", "cpu: 1"));
    cluster.sleep(one_minute - 1);
    EXPECT_THAT(cluster.result("p").reason, testing::HasSubstr("closed")) << where;
    cluster.sleep(1);
    EXPECT_EQ(cluster.result("p").node, "n") << where;
  }
}

TEST(ValidUntil, ItEndsEvenIfTheClockPassesBeforeTheNextStep) {
  ScriptedCluster cluster;
  cluster.script(cluster.in("closed_until", 1000) + ", in_prepare: set");
  cluster.apply(node_yaml("n", "cpu: 1") + pod_yaml("p", "cpu: 1"));
  cluster.advance(2000);
  cluster.settle();
  EXPECT_EQ(cluster.result("p").node, "n");
}

TEST(ValidUntil, AParkedJobGetsItsNewKey) {
  for (const auto& [wait, first] : {std::pair(one_minute - 1, "older"), std::pair(one_minute, "younger")}) {
    ScriptedCluster cluster;
    cluster.script("first: younger, " + cluster.in("first_from", one_minute));
    cluster.apply(two_pods_for_one_cpu());
    cluster.sleep(wait);
    cluster.apply(node_yaml("n", "cpu: 1"));
    cluster.settle();
    EXPECT_EQ(cluster.result(first).node, "n");
  }
}

TEST(ValidUntil, AKeyThatEndsWhileItsJobIsReadyIsAskedForAgain) {
  ScriptedCluster cluster;
  cluster.script("first: younger, " + cluster.in("first_from", one_minute));
  cluster.apply(two_pods_for_one_cpu());
  cluster.engine().settle();
  cluster.advance(one_minute);
  cluster.sleep(1000);
  cluster.apply(node_yaml("n", "cpu: 1"));
  cluster.settle();
  EXPECT_EQ(cluster.result("younger").node, "n");
}

TEST(ValidUntil, AKeyThatHasAlwaysExpiredIsAskedForOnceASecond) {
  ScriptedCluster cluster;
  cluster.script("expired: set");
  cluster.apply(pod_yaml("p", "cpu: 1"));
  EXPECT_EQ(cluster.sleep(one_minute), 60);
}

TEST(ValidUntil, AQueueGetsItsNewKey) {
  for (const auto& [wait, first] : {std::pair(one_minute - 1, "of-a"), std::pair(one_minute, "of-b")}) {
    ScriptedCluster cluster("", "queues_first = true");
    cluster.script("first: b, " + cluster.in("first_from", one_minute));
    fill_two_queues(cluster);
    cluster.sleep(wait);
    cluster.remove_pod("blocker");
    cluster.settle();
    EXPECT_EQ(cluster.result(first).node, "n");
  }
}

TEST(OrderAgain, ParkedJobsAreSortedAnew) {
  ScriptedCluster cluster;
  cluster.apply(node_yaml("n", "cpu: 1") + pod_yaml("blocker", "cpu: 1", "", "nodeName: 'n'") +
                two_pods_for_one_cpu());
  cluster.settle();
  cluster.script("first: younger, order_again: set");
  cluster.remove_pod("blocker");
  cluster.settle();
  EXPECT_EQ(cluster.result("younger").node, "n");
}

TEST(OrderAgain, OnlyWithTheFlagDoesALaterPluginOutrankTheQueuesPriority) {
  for (const auto& [flag, first] : {std::pair("false", "of-a"), std::pair("true", "of-b")}) {
    ScriptedCluster cluster("", concat("queues_first = ", flag));
    fill_two_queues(cluster);
    cluster.script("first: b, order_again: set");
    cluster.remove_pod("blocker");
    cluster.settle();
    EXPECT_EQ(cluster.result(first).node, "n");
  }
}

std::string node_with_two_cards() {
  const auto card = [](int index) {
    return concat(R"({"id":"GPU-)", index, R"(","index":)", index,
                  R"(,"count":10,"devmem":8000,"devcore":100,"type":"NVIDIA","health":true})");
  };
  return node_yaml("n", "cpu: 8, nvidia.com/gpu: 20",
                   concat("annotations: {hami.io/node-nvidia-register: '[", card(0), ",", card(1), "]'}"));
}

TEST(PlacementCharge, TheHostTriesOtherNodesAndTellsTheRefusal) {
  for (const std::string_view only : {"a", "b", "c"}) {
    ScriptedCluster cluster;
    cluster.script(concat("only: ", only));
    cluster.apply(node_yaml("a", "cpu: 1") + node_yaml("b", "cpu: 1") + pod_yaml("p", "cpu: 1"));
    cluster.settle();
    EXPECT_EQ(cluster.result("p").node, only == "c" ? "" : only);
    EXPECT_EQ(cluster.result("p").reason.find("only c will do") != std::string::npos, only == "c");
  }
}

TEST(PlacementCharge, TheHostTriesOtherCards) {
  for (const std::string_view only : {"GPU-0", "GPU-1"}) {
    ScriptedCluster cluster;
    cluster.script(concat("only: ", only));
    cluster.apply(node_with_two_cards() + pod_yaml("p", "nvidia.com/gpu: 1, nvidia.com/gpumem: 1000"));
    cluster.settle();
    EXPECT_EQ(cluster.result("p").node, "n") << only;
    EXPECT_EQ(cluster.seen("charge"), concat("n nvidia.com/gpu ", only, ":1000"));
  }
}

TEST(PlacementCharge, AnOfferLacksTheGrantsOfInitContainers) {
  ScriptedCluster cluster;
  cluster.apply(
      node_with_two_cards() +
      pod_yaml(
          "p", "nvidia.com/gpu: 1, nvidia.com/gpumem: 1000", "",
          "initContainers: [{name: i, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 500}}}]"));
  cluster.settle();
  EXPECT_THAT(cluster.seen("charge"), testing::MatchesRegex("n nvidia.com/gpu GPU-.:1000"));
}

TEST(PlacementCharge, APlainDevicePluginGivesAnOfferWithoutGrants) {
  ScriptedCluster cluster;
  cluster.apply(node_yaml("n", "cpu: 8, nvidia.com/gpu: 2") + pod_yaml("p", "nvidia.com/gpu: 1"));
  cluster.settle();
  EXPECT_EQ(cluster.seen("charge"), "n nvidia.com/gpu");
  cluster.apply(pod_yaml("q", "cpu: 1"));
  cluster.settle();
  EXPECT_EQ(cluster.seen("charge"), "n");
}

TEST(Movable, ThePluginDecidesAndAFaultMeansNo) {
  ScriptedCluster cluster;
  cluster.apply(two_pods_for_one_cpu());
  MoveHook& rule = *cluster.simulation().hooks().movers.back();
  cluster.script("movable: older");
  EXPECT_TRUE(rule.movable(cluster.pod("older")));
  EXPECT_FALSE(rule.movable(cluster.pod("younger")));
  cluster.script("movable: older, movable_fails: set");
  EXPECT_FALSE(rule.movable(cluster.pod("older")));
}

}  // namespace
}  // namespace scoria::host
