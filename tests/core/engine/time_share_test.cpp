// No job can take the loop. The stopwatch here moves only when it is read.
#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

using namespace std::chrono_literals;

TEST(TimeShare, JobsThatKeepFailingGetATenthOfTheTimeAndOthersGoOn) {
  TestCluster cluster(config_with({"capacity"}));
  std::string backlog = node_yaml("a", "cpu: 64") + queue_yaml("capped", "capability: {cpu: 1}");
  for (int i = 0; i < 5; ++i)
    backlog += pod_yaml(concat("over", i), concat("cpu: ", 2 + i), in_queue("capped"));
  given(cluster, backlog);
  std::chrono::microseconds stopwatch{};
  cluster.simulation().engine().share_time({.stopwatch = [&] { return stopwatch += 50ms; }});

  int failed_turns = 0;
  for (int tick = 0; tick < 1000; ++tick) {
    cluster.apply(pod_yaml("fits", "cpu: 1"));
    for (; const std::optional<Decision> decision = cluster.simulation().step();) {
      failed_turns += decision->empty() ? 1 : 0;
      cluster.simulation().answer(*decision);
    }
    ASSERT_EQ(cluster.pod("fits").state(), PodState::Bound);
    cluster.remove_pod("fits");
    cluster.advance(100);
  }
  // A hundred seconds have passed, and each turn takes 50 ms.
  EXPECT_THAT(failed_turns, testing::AllOf(testing::Gt(150), testing::Lt(230)));

  given(cluster, queue_yaml("capped", ""));
  cluster.advance(5000);
  cluster.settle();
  EXPECT_EQ(cluster.result("over4").node, "a");
}

TEST(TimeShare, ALongSearchYieldsToOtherJobsAndIsFinishedLater) {
  TestCluster cluster(config_with({}));
  given(cluster, node_yaml("a", "cpu: 100, memory: 1Gi") + pods_yaml("low", 100, "cpu: 1", "", on_a) +
                     class_yaml("high", 9));
  std::chrono::microseconds stopwatch{};
  cluster.simulation().engine().share_time(
      {.stopwatch = [&] { return stopwatch += 300ms; },
       .must_yield = [](int earlier_yields) { return earlier_yields < 2; }});
  const Effect effect(cluster, gang_yaml("wide", 100, "cpu: 1", "minMember: 100, priorityClassName: high") +
                                   pod_yaml("small", "memory: 1Mi"));
  EXPECT_THAT(effect.bound, ElementsAre("small"));
  EXPECT_THAT(cluster.result("wide-0").reason,
              HasSubstr("the search for victims is taking long, and will go on"));
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(cluster.result("wide-0").node, "");
    cluster.advance(10'000);
    cluster.settle();
  }
  EXPECT_EQ(cluster.result("wide-0").node, "a");
}

}  // namespace
}  // namespace scoria::host
