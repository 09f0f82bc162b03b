#include "tools/inquiry/explanation.hpp"

#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

using testing::ContainsRegex;

std::string explain(const std::string& yaml, std::string_view name) {
  TestCluster cluster(config_with({"capacity", "binpack"}));
  cluster.apply(yaml);
  const Scene scene{cluster.simulation()};
  const std::optional<ExplainedObject> subject = find_subject(scene, readings_of(name, "", "default"));
  return subject ? explanation_of(scene, *subject).text() : "no such name";
}

TEST(Explain, CountsRefusalsAndNamesTheNearestMiss) {
  const std::string text =
      explain(node_yaml("tiny", "cpu: 1") + node_yaml("near", "cpu: 3") +
                  node_yaml("off", "cpu: 9", "", "unschedulable: true") + pod_yaml("p", "cpu: 4"),
              "p");
  EXPECT_THAT(
      text,
      HasSubstr("Pod default/p is pending\n  0 of 3 nodes fit: 2 with less than 4 cpu free, 1 cordoned\n"));
  EXPECT_THAT(text, HasSubstr("  2 with less than 4 cpu free\n  1 cordoned\n  nearest miss: near has 3 cpu "
                              "free of the 4 needed\n"));
}

TEST(Explain, TheNearestMissOfASliceIsTheEmptiestCard) {
  const std::string text = explain(
      sharing_node_yaml("a", 1) + pods_yaml("p", 2, "nvidia.com/gpu: 1, nvidia.com/gpumem: 9000"), "p-1");
  EXPECT_THAT(text, HasSubstr("its emptiest card, a-0, has 7000 MiB, 100 cores and 9 slots free"));
}

TEST(Explain, ShowsTheScoresOfTheMomentOfPlacement) {
  const std::string text = explain(
      node_yaml("large", "cpu: 8") + node_yaml("small", "cpu: 4") + pods_yaml("p", 6, "cpu: 1"), "p-1");
  EXPECT_THAT(text, ContainsRegex("small +50.00 +50.00\nlarge +12.50 +12.50\n"));
}

TEST(Explain, ShowsEveryQueueOnThePathOfAGroup) {
  const std::string text = explain(node_yaml("a", "cpu: 8") + queue_yaml("dept", "capability: {cpu: 2}") +
                                       queue_yaml("team", "parent: dept") +
                                       gang_yaml("g", 3, "cpu: 1", "queue: team, minMember: 3"),
                                   "g");
  EXPECT_THAT(text, HasSubstr("PodGroup default/g would be Inqueue, with 0 placed of a minimum of 3\n"));
  EXPECT_THAT(
      text,
      HasSubstr("is pending, like 2 more\n  gang of 3 has room for 2: queue dept: cpu needs 3, has 2 left"));
  EXPECT_THAT(text, ContainsRegex("team +cpu.*dept +cpu +1 +0 +2\n.*root +cpu +1 +0 +8 \\(the cluster\\)"));
}

TEST(Explain, TellsBothSidesOfAnEviction) {
  const std::string yaml = node_yaml("a", "cpu: 1") + pod_yaml("low", "cpu: 1", "", "nodeName: a") +
                           pod_yaml("high", "cpu: 1", "", "priority: 5");
  EXPECT_THAT(
      explain(yaml, "low"),
      HasSubstr("would be evicted from node a\n  preempted by pod default/high: priority 5 is above 0"));
  EXPECT_THAT(explain(yaml, "high"), HasSubstr("chosen for the cheapest pods to evict"));
}

TEST(Explain, KnowsOtherSchedulersPodsButNotUnknownNames) {
  const std::string yaml = pod_yaml("p", "cpu: 1", "", "schedulerName: another");
  EXPECT_THAT(explain(yaml, "p"), HasSubstr("another"));
  EXPECT_EQ(explain(yaml, "q"), "no such name");
}

TEST(Forecast, SaysWhereItsLimitsStopIt) {
  const auto last_of_ten = [](const ForecastLimits& limits) {
    TestCluster cluster(config_with({}));
    given(cluster, node_yaml("a", "cpu: 1") + pods_yaml("p", 10, "cpu: 1", "", "activeDeadlineSeconds: 60"));
    const Pod& pod = cluster.pod("p-9");
    const Waiter waiter{pod.job->key, {pod.object.meta.uid}};
    const Outlook outlook = look_ahead({cluster.simulation()}, {&waiter, 1}, limits).at(0);
    EXPECT_EQ(outlook.place, 9U);
    return concat(outlook.start_in_words(), "; ", outlook.obstacle);
  };
  EXPECT_EQ(last_of_ten({}), "about 2026-01-01T00:09:00Z; ");
  EXPECT_EQ(last_of_ten({.horizon = 300'000}),
            "not known; it still waits at 2026-01-01T00:05:00Z, where the forecast stops");
  EXPECT_THAT(last_of_ten({.turns = 5}), ContainsRegex("^not known; it still waits at .*T00:0[0-4]:00Z"));
}

}  // namespace
}  // namespace scoria::host
