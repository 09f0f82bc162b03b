// Names that tenants make up must not stay behind when their objects have gone.
#include "plugins/dra/manifests.hpp"
#include "repeated.hpp"

namespace scoria::host {
namespace {

class MadeUpNames : public testing::Test {
 protected:
  /// Pods that wait, pods that run and groups come and go, each with resources of its own.
  void churn(int first) {
    for (int i = first; i < first + 200; i += 10) {
      const std::string group =
          group_yaml("g", concat("minResources: {", repeated(10, "a.io/g#: 1", i), "}"));
      given(cluster, group + pod_yaml("waits", repeated(10, "a.io/w#: 1", i)) +
                         pod_yaml("runs", repeated(10, "a.io/r#: 1", i), "", on_a));
      cluster.remove(group);
      cluster.remove_pod("waits");
      cluster.remove_pod("runs");
    }
  }

  void SetUp() override {
    cluster.apply(node_yaml("a", "cpu: 4"));
    churn(0);
  }

  size_t resource_count() { return cluster.simulation().cluster().resources.size(); }

  TestCluster cluster{config_with({})};
};

TEST_F(MadeUpNames, TheTableOfResourcesStopsGrowing) {
  const size_t before = resource_count();
  churn(1000);
  EXPECT_EQ(resource_count(), before);
  EXPECT_LT(before, 100);
}

TEST_F(MadeUpNames, APodWaitsForAResourceThatNoNodeHasYetAndThenGetsIt) {
  given(cluster, pods_yaml("p", 2, "cpu: 1, b.io/fpga: 1"));
  EXPECT_EQ(cluster.result("p-0").reason, "no node has the resource b.io/fpga");
  EXPECT_TRUE(cluster.pod("p-0").pending_reason->more_nodes_help);
  EXPECT_THAT(Effect(cluster, node_yaml("b", "cpu: 4, b.io/fpga: 1")).bound, ElementsAre("p-0"));
  EXPECT_THAT(cluster.result("p-1").reason, HasSubstr("less than 1 b.io/fpga free"));
}

TEST_F(MadeUpNames, ABoundPodThatIsSeenBeforeItsNodeHoldsItsRoom) {
  given(cluster, pod_yaml("old", repeated(2000, "a.io/x#: 1") + "b.io/fpga: 1, cpu: 3", "",
                          "schedulerName: other, nodeName: b"));
  EXPECT_THAT(Effect(cluster, node_yaml("b", "cpu: 4, b.io/fpga: 1") + pod_yaml("p", "b.io/fpga: 1")).bound,
              IsEmpty());
  EXPECT_EQ(cluster.amount(cluster.node("b").used.sums(), "cpu"), "3");
  cluster.remove_pod("old");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("p"));
}

TEST_F(MadeUpNames, AGroupNeedsAResourceFromWhenANodeHasIt) {
  given(cluster, group_yaml("g", "minMember: 1, minResources: {b.io/fpga: 2}"));
  given(cluster, node_yaml("b", "b.io/fpga: 4"));
  EXPECT_EQ(cluster.amount(cluster.job("g").unmet, "b.io/fpga"), "2");
}

TEST(MadeUpReasons, TheirCodesAreUsedAgainAndEachPodKeepsItsOwnWords) {
  TestCluster cluster(config_with({"volumes", "dra"}));
  cluster.apply(node_yaml("a", "cpu: 4"));
  std::string pods;
  for (int i = 0; i < 300; ++i) {
    pods += pod_yaml(concat("v", i), "", "",
                     concat("volumes: [{name: v, persistentVolumeClaim: {claimName: c", i, "}}]"));
    pods += pod_yaml(concat("d", i), "", "", claiming({concat("c", i)}));
  }
  given(cluster, pods);
  EXPECT_FALSE(cluster.simulation().cluster().reasons.knows(400));
  for (const int i : {0, 150, 299}) {
    EXPECT_THAT(cluster.result(concat("v", i)).reason,
                HasSubstr(concat("volume claim default/c", i, ", which")));
    EXPECT_THAT(cluster.result(concat("d", i)).reason, HasSubstr(concat("resource claim c", i, ", which")));
  }
}

std::string in_role(std::string_view role) {
  return concat(in_group("g"), ", labels: {volcano.sh/task-spec: ", role, "}");
}

TEST(Roles, ThoseWithoutPodsOrAMinimumAreForgotten) {
  TestCluster cluster(config_with({}));
  given(cluster,
        node_yaml("a", "cpu: 4") +
            group_yaml("g", concat("minMember: 2, minTaskMember: {", repeated(1000, "r#: 0"), "ps: 1}")) +
            pods_yaml("worker", 2, "cpu: 1", in_role("worker")));
  for (int i = 0; i < 100; ++i) {
    cluster.apply(pod_yaml("passing", "cpu: 1", in_role(concat("x", i))));
    cluster.remove_pod("passing");
  }
  EXPECT_THAT(Effect(cluster).bound, IsEmpty());
  EXPECT_LT(cluster.job("g").roles.size(), 30);
  EXPECT_EQ(cluster.job("g").roles[cluster.pod("worker-0").role].waiting, 2);
  EXPECT_THAT(cluster.result("worker-0").reason, HasSubstr("needs 1 pods of role ps"));
  EXPECT_EQ(Effect(cluster, pod_yaml("ps", "cpu: 1", in_role("ps"))).bound.size(), 3);
}

}  // namespace
}  // namespace scoria::host
