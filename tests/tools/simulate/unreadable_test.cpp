// An object of a live cluster that cannot be read frees no room and lifts no limit.
#include <gmock/gmock.h>

#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

using testing::HasSubstr;

/// A file's errors are refused, and only a cluster's objects are read leniently.
void given_live(TestCluster& cluster, std::string yaml) {
  std::vector<Manifest> manifests;
  parse_manifests("the cluster", std::move(yaml), manifests);
  for (Manifest& manifest : manifests) manifest.file = nullptr;
  cluster.simulation().load(manifests);
  cluster.settle();
}

TEST(Unreadable, ABoundPodKeepsItsRoom) {
  const std::vector<std::pair<std::string, std::string>> flaws = {
      {"cpu: 3", "priority: high"},
      {"cpu: 3", "topologySpreadConstraints: [{whenUnsatisfiable: Ponder}]"},
      {"cpu: 3", "initContainers: [{ports: [{hostPort: -1}]}]"},
      {"cpu: 3, example.com/part: 0.5", ""},
      {"cpu: lots", ""}};
  for (const auto& [limits, spec] : flaws) {
    TestCluster cluster(config_with({}));
    given_live(cluster, node_yaml("a", "cpu: 4") +
                            pod_yaml("odd", limits, "", "schedulerName: other, nodeName: a, " + spec));
    given(cluster, pod_yaml("large", "cpu: 2") + pod_yaml("small", "cpu: 1"));
    EXPECT_EQ(cluster.result("large").node, "") << limits << spec;
    EXPECT_EQ(cluster.result("small").node, limits == "cpu: lots" ? "" : "a") << limits << spec;
  }
}

TEST(Unreadable, APendingPodSaysSoAndHoldsUpNobody) {
  TestCluster cluster(config_with({}));
  given_live(cluster, node_yaml("a", "cpu: 1") +
                          pod_yaml("odd", "cpu: 1", "", "preemptionPolicy: Sometimes") +
                          pod_yaml("plain", "cpu: 1"));
  EXPECT_THAT(cluster.result("odd").reason, HasSubstr("the pod cannot be read: spec.preemptionPolicy"));
  EXPECT_EQ(cluster.result("plain").node, "a");
}

TEST(Unreadable, ANodeTakesNoMorePodsUntilItIsMended) {
  TestCluster cluster(config_with({}));
  given(cluster, node_yaml("a", "cpu: 4"));
  given_live(cluster, node_yaml("a", "cpu: 4", "", "taints: [{key: k, effect: NoSuchEffect}]"));
  given(cluster, pod_yaml("p", "cpu: 1", "", "tolerations: [{operator: Exists}]"));
  EXPECT_EQ(cluster.result("p").node, "");
  given(cluster, node_yaml("a", "cpu: 4"));
  EXPECT_EQ(cluster.result("p").node, "a");
}

TEST(Unreadable, AQueueKeepsItsGuarantee) {
  TestCluster cluster(config_with({"capacity"}));
  given_live(cluster, node_yaml("a", "cpu: 4") +
                          queue_yaml("odd", "guarantee: {resource: {cpu: 3}}, weight: heavy") +
                          pods_yaml("p", 2, "cpu: 1"));
  EXPECT_EQ(cluster.result("p-0").node, "a");
  EXPECT_EQ(cluster.result("p-1").node, "");
}

TEST(Unreadable, AQuotaHoldsUpItsOwnNamespaceAlone) {
  TestCluster cluster(config_with({"resourcequota"}));
  const auto quota = [](std::string_view cpu) {
    return concat("---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {cpu: ", cpu,
                  "}}}\n");
  };
  given(cluster, node_yaml("a", "cpu: 4") + quota("lots") + pod_yaml("own", "cpu: 1") +
                     pod_yaml("other/free", "cpu: 1"));
  EXPECT_THAT(cluster.result("own").reason,
              HasSubstr("ResourceQuota default/q cannot be read: spec.hard.cpu"));
  EXPECT_EQ(cluster.result("other/free").node, "a");
  given(cluster, quota("1"));
  EXPECT_EQ(cluster.result("own").node, "a");
}

TEST(Unreadable, ABudgetShieldsItsOwnNamespaceAlone) {
  TestCluster cluster(config_with({"pdb"}));
  given(cluster, node_yaml("a", "cpu: 2") + pod_yaml("shielded", "cpu: 1", "", "nodeName: a") +
                     pod_yaml("other/exposed", "cpu: 1", "", "nodeName: a") +
                     "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: "
                     "{maxUnavailable: 1, selector: {matchExpressions: [{key: k, operator: Near}]}}}\n");
  given(cluster, class_yaml("high", 9) + pods_yaml("new", 2, "cpu: 1", "", "priorityClassName: high"));
  EXPECT_TRUE(cluster.has_pod("shielded"));
  EXPECT_FALSE(cluster.has_pod("other/exposed"));
}

}  // namespace
}  // namespace scoria::host
