// Pods that have opted in are restarted elsewhere, so that a waiting job fits.
#include "core/engine/timed_manifests.hpp"
#include "core/model/card_counts.hpp"

namespace scoria::host {
namespace {

std::string movable(std::string_view owner) {
  return concat(annotated("scoria/movable", "true"), ", ", owned_by("Service", owner));
}

/// Each of two nodes has one pod of two GPUs, and only the one on `a` can have opted in.
std::string fragments(std::string_view metadata) {
  return gpu_node("a") + gpu_node("b") + pod_yaml("small", gpus(2), metadata, on_a) +
         pod_yaml("fixed", gpus(2), "", "nodeName: b");
}

TEST(Moves, BothEndsAreHeld) {
  TestCluster cluster(default_config);
  cluster.answers_evictions = false;
  given(cluster, fragments(movable("s")));
  ASSERT_THAT(Effect(cluster, pod_yaml("wide", gpus(8))).evicted, ElementsAre("small"));
  EXPECT_EQ(count_cards(cluster.simulation().cluster()).sum.cards.reserved, 8 * SCORIA_WHOLE_CARD);
  EXPECT_THAT(Effect(cluster, pod_yaml("thief", gpus(6))).bound, IsEmpty());
  cluster.remove_pod("small");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("wide"));

  cluster.apply(pod_yaml("replacement", gpus(2), movable("s")));
  const std::vector<Decision> decisions = cluster.settle();
  ASSERT_THAT(names_in(decisions, &Decision::binds), ElementsAre("replacement"));
  EXPECT_EQ(decisions[0].binds[0].node, "b");
  EXPECT_THAT(decisions[0].binds[0].annotations,
              testing::Contains(testing::Pair("scoria/moved-for", "pod default/wide")));
}

TEST(Moves, TheDestinationIsReleasedIfNoReplacementComes) {
  TestCluster cluster(default_config);
  given(cluster, fragments(movable("s")));
  ASSERT_THAT(Effect(cluster, pod_yaml("wide", gpus(8)) + pod_yaml("next", gpus(6))).bound,
              ElementsAre("wide"));
  EXPECT_THAT(after(cluster, default_grace + Settings().hold_timeout).bound, ElementsAre("next"));
}

TEST(Moves, OnlyAPodThatOptedInAndWouldBeReplacedMoves) {
  const std::string protected_pod = concat(
      "annotations: {scoria/movable: 'true', volcano.sh/cooldown-time: 1h}, ", owned_by("Service", "s"));
  for (const std::string& metadata :
       {owned_by("Service", "s"), annotated("scoria/movable", "true"), protected_pod}) {
    TestCluster cluster(concat(default_config, "[[plugin]]\nname = 'cdp'\n"));
    given(cluster, gpu_node("a") + pod_yaml("small", gpus(2), metadata));
    given(cluster, gpu_node("b") + pod_yaml("fixed", gpus(2), "", "nodeName: b"));
    EXPECT_THAT(Effect(cluster, pod_yaml("wide", gpus(8))).evicted, IsEmpty()) << metadata;
  }
}

TEST(Moves, TheNearestMarkWins) {
  for (const bool opts_out : {false, true}) {
    TestCluster cluster(default_config);
    given(cluster, annotated_queue("default", "scoria/movable: 'true'") +
                       fragments(concat(owned_by("Service", "s"), ", ",
                                        opts_out ? annotated("scoria/movable", "false") : "")));
    EXPECT_EQ(Effect(cluster, pod_yaml("wide", gpus(8))).evicted.empty(), opts_out);
  }
}

TEST(Moves, NothingMovesWithoutEvictionOrQuotaOrADestination) {
  const auto evicted = [](std::string_view config, const std::string& more) {
    TestCluster cluster(config);
    given(cluster, fragments(movable("s")) + more);
    return Effect(cluster, pod_yaml("wide", gpus(8))).evicted;
  };
  EXPECT_THAT(evicted(no_eviction, ""), IsEmpty());
  EXPECT_THAT(evicted(default_config, queue_yaml("default", concat("capability: {", gpus(10), "}"))),
              IsEmpty());
  EXPECT_THAT(evicted(default_config, pod_yaml("hog", "cpu: 1", "", "nodeName: b") +
                                          node_yaml("b", concat("cpu: 64, pods: 2, ", gpus(8)))),
              IsEmpty());
  EXPECT_THAT(evicted(default_config,
                      "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, "
                      "spec: {selector: {}}, status: {disruptionsAllowed: 0}}\n"),
              IsEmpty());
}

TEST(Moves, AMoveComesBeforePreemption) {
  TestCluster cluster(default_config);
  given(cluster, class_yaml("high", 10) + fragments(movable("s")));
  given(cluster, pod_yaml("wide", gpus(8), "", "priorityClassName: high"));
  EXPECT_EQ(cluster.result("small").reason,
            "moved for pod default/wide: room is held for its replacement on node b");
}

TEST(Moves, ASliceMovesToFreeAWholeCard) {
  TestCluster cluster(default_config);
  const std::string slice = "nvidia.com/gpu: 1, nvidia.com/gpumem: 4000";
  given(cluster, sharing_node_yaml("a", 1) + pod_yaml("small", slice, movable("s")));
  given(cluster,
        sharing_node_yaml("b", 1) +
            pod_yaml("fixed", slice, "",
                     "nodeSelector: {}, affinity: {nodeAffinity: "
                     "{requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: "
                     "[{key: metadata.name, operator: In, values: [b]}]}]}}}"));
  const Effect effect(
      cluster, pod_yaml("whole", gpus(1)) + pod_yaml("thief", "nvidia.com/gpu: 1, nvidia.com/gpumem: 12000"));
  EXPECT_THAT(effect.evicted, ElementsAre("small"));
  EXPECT_THAT(effect.bound, ElementsAre("whole"));
  EXPECT_THAT(Effect(cluster, pod_yaml("replacement", slice, movable("s"))).bound,
              ElementsAre("replacement"));
}

TEST(Moves, AJobIsMovedOnlySoOftenInAnHour) {
  TestCluster cluster(concat(default_config, "[[plugin]]\nname = 'defrag'\nargs = { per_job = 1 }\n"));
  given(cluster, fragments(movable("s")));
  given(cluster, pod_yaml("wide", gpus(8)));
  given(cluster, pod_yaml("replacement", gpus(2), movable("s")));
  cluster.remove_pod("wide");
  cluster.remove_pod("fixed");
  given(cluster, pod_yaml("fixed", gpus(2), "", on_a));
  EXPECT_THAT(Effect(cluster, pod_yaml("second", gpus(8))).evicted, IsEmpty());
  EXPECT_THAT(after(cluster, hour).evicted, ElementsAre("replacement"));
}

TEST(Moves, ANewLeaderFinishesTheMove) {
  TestCluster old(default_config);
  old.answers_evictions = false;
  given(old, fragments(movable("s")));
  old.apply(pod_yaml("wide", gpus(8)));
  ASSERT_TRUE(old.settle().at(0).saves_state);

  TestCluster fresh(default_config);
  fresh.apply(gpu_node("a") + gpu_node("b") + pod_yaml("fixed", gpus(2), "", "nodeName: b") +
              pods_yaml("thief", 2, gpus(6)) + pod_yaml("wide", gpus(8)));
  ASSERT_THAT(fresh.simulation().engine().restore_state(old.simulation().engine().save_state()), IsEmpty());
  EXPECT_THAT(Effect(fresh).bound, ElementsAre("wide"));
  EXPECT_THAT(Effect(fresh, pod_yaml("replacement", gpus(2), movable("s"))).bound,
              ElementsAre("replacement"));
}

TEST(ShortestFirst, ANetworkInterfaceIsNoAccelerator) {
  TestCluster cluster(concat(no_eviction, "[[plugin]]\nname = 'shortest-first'\n"));
  EXPECT_THAT(Effect(cluster, node_yaml("a", "cpu: 1, example.com/eni: 8, google.com/tpu: 8") +
                                  pod_yaml("tpu", "cpu: 1, google.com/tpu: 1", "", limited_to(hour)) +
                                  pod_yaml("eni", "cpu: 1, example.com/eni: 4", "", limited_to(hour)))
                  .bound,
              ElementsAre("eni"));
}

TEST(ShortestFirst, TheLeastWorkGoesFirstUntilAJobHasAged) {
  TestCluster cluster(
      concat(no_eviction, "starvation_timeout = '0s'\n[[plugin]]\nname = 'shortest-first'\n"));
  given(cluster, gpu_node("a") + pod_yaml("running", gpus(8)));
  given(cluster, pod_yaml("long", gpus(5), "", limited_to(9 * hour)) +
                     pod_yaml("wide", gpus(8), "", limited_to(hour)) +
                     pod_yaml("narrow", gpus(5), annotated("scoria/expected-run-time", "90m")));
  cluster.remove_pod("running");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("narrow"));
  cluster.remove_pod("wide");
  after(cluster, 25 * hour);
  given(cluster, pod_yaml("brief", gpus(5), "", limited_to(minute)));
  cluster.remove_pod("narrow");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("long"));
}

}  // namespace
}  // namespace scoria::host
