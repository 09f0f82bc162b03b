// Nodes that are to be empty for a time.
#include "core/engine/timed_manifests.hpp"

namespace scoria::host {
namespace {

/// The node `a` has maintenance for an hour, from so long after the cluster's time.
void plan_maintenance(TestCluster& cluster, Millis lead) {
  given(cluster, gpu_node("a"));
  const Millis start = now_of(cluster) + lead;
  given(cluster, gpu_node("a", annotated("scoria/maintenance",
                                         concat(format_time(start), "/", format_time(start + hour)))));
}

TEST(Maintenance, OnlyPodsThatEndInTimeStartShortlyBefore) {
  TestCluster cluster(default_config);
  plan_maintenance(cluster, 2 * hour);
  EXPECT_THAT(
      Effect(cluster, pod_yaml("endless", gpus(1)) + pod_yaml("long", gpus(1), "", limited_to(2 * hour)) +
                          pod_yaml("short", gpus(1), "", limited_to(2 * hour - default_grace)))
          .bound,
      ElementsAre("short"));
  EXPECT_THAT(cluster.result("endless").reason, HasSubstr("1 due for maintenance"));
  cluster.remove_pod("short");
  EXPECT_THAT(after(cluster, 3 * hour - 1000).bound, IsEmpty());
  EXPECT_THAT(after(cluster, 1000).bound, ElementsAre("endless", "long"));
}

TEST(Maintenance, APodWithoutALimitRunsUntilItIsDrained) {
  TestCluster cluster(default_config);
  plan_maintenance(cluster, 48 * hour);
  ASSERT_THAT(
      Effect(cluster, pod_yaml("endless", gpus(1)) + pod_yaml("agent", "cpu: 1", owned_by("DaemonSet", "d")))
          .bound,
      ElementsAre("endless", "agent"));
  EXPECT_THAT(after(cluster, 48 * hour - default_grace - 1000).evicted, IsEmpty());
  EXPECT_THAT(after(cluster, 1000).evicted, ElementsAre("endless"));
  EXPECT_THAT(cluster.result("endless").reason, HasSubstr("node a has maintenance from"));
}

TEST(Maintenance, ANodeWithNoWindowIsPreferredByAPodThatWouldBeDrained) {
  TestCluster cluster(default_config);
  plan_maintenance(cluster, 48 * hour);
  given(cluster, pod_yaml("first", gpus(1)));
  given(cluster, gpu_node("b") + pod_yaml("endless", gpus(1)));
  EXPECT_EQ(cluster.result("endless").node, "b");
}

TEST(Maintenance, AGangIsDrainedWhole) {
  TestCluster cluster(default_config);
  plan_maintenance(cluster, 48 * hour);
  given(cluster, gpu_node("b") + gang_yaml("gang", 2, gpus(8), "minMember: 2"));
  EXPECT_THAT(after(cluster, 48 * hour).evicted, ElementsAre("gang-0", "gang-1"));
}

TEST(Maintenance, NobodyIsEvictedWhereEvictionIsOff) {
  TestCluster cluster(no_eviction);
  plan_maintenance(cluster, 48 * hour);
  given(cluster, pod_yaml("endless", gpus(1)));
  EXPECT_THAT(after(cluster, 48 * hour).evicted, IsEmpty());
}

TEST(Maintenance, AWindowThatIsCalledOffFreesTheNode) {
  TestCluster cluster(default_config);
  plan_maintenance(cluster, hour);
  ASSERT_THAT(Effect(cluster, pod_yaml("p", gpus(1))).bound, IsEmpty());
  EXPECT_THAT(Effect(cluster, gpu_node("a")).bound, ElementsAre("p"));
}

TEST(Maintenance, NobodyIsPreemptedForANodeThatIsDue) {
  TestCluster cluster(default_config);
  plan_maintenance(cluster, 2 * hour);
  given(cluster, class_yaml("high", 10) + pod_yaml("low", gpus(8), "", limited_to(hour)));
  EXPECT_THAT(Effect(cluster, pod_yaml("urgent", gpus(8), "", "priorityClassName: high")).evicted, IsEmpty());
}

TEST(Maintenance, AnUnreadableWindowGetsOneWarning) {
  TestCluster cluster(default_config);
  for (int i = 0; i < 2; ++i) given(cluster, gpu_node("a", annotated("scoria/maintenance", "Friday")));
  EXPECT_THAT(cluster.warnings, ElementsAre(testing::Field(&WarningEvent::reason, "UnreadableMaintenance")));
}

TEST(Maintenance, ADailyWindowComesAgain) {
  TestCluster cluster(concat(default_config, "[scheduler]\nmaintenance = ['pool=night 08:00/20:00']\n"));
  given(cluster, gpu_node("a", "labels: {pool: night}"));
  cluster.advance(24 * hour - now_of(cluster) % (24 * hour));
  for (const std::string name : {"monday", "tuesday"}) {
    EXPECT_THAT(Effect(cluster, pod_yaml(name, gpus(8))).bound, ElementsAre(name));
    EXPECT_THAT(after(cluster, 8 * hour).evicted, ElementsAre(name));
    after(cluster, 16 * hour);
  }
}

}  // namespace
}  // namespace scoria::host
