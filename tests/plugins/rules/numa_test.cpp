// How numa-aware follows reports and pods over time. tests/plugins/volcano has its rules.
#include <random>

#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view single = "annotations: {volcano.sh/numa-topology-policy: single-numa-node}";

/// The node has two NUMA nodes of 8 cpus, with so many free.
std::string zones_yaml(std::string_view node, int first, int second) {
  const auto zone = [](int number, int free) {
    return concat("{name: node-", number,
                  ", type: Node, resources: [{name: cpu, capacity: 8, allocatable: 8, ", "available: ", free,
                  "}]}");
  };
  return concat(
      "---\n{apiVersion: topology.node.k8s.io/v1alpha2, kind: NodeResourceTopology, metadata: {name: ", node,
      "}, topologyPolicies: [SingleNUMANodeContainerLevel], zones: [", zone(0, first), ", ", zone(1, second),
      "]}\n");
}

std::string numa_node_yaml(std::string_view name) {
  return node_yaml(name, "cpu: 16, memory: 64Gi");
}

std::string pinned_yaml(std::string_view name, int cpus, std::string_view spec = "") {
  return pod_yaml(name, concat("cpu: ", cpus, ", memory: 1Gi"), single, spec);
}

class Numa : public testing::Test {
 protected:
  Numa() { given(cluster, numa_node_yaml("a")); }

  TestCluster cluster{config_with({"numa-aware"})};
};

TEST_F(Numa, AWaitingPodFollowsTheReport) {
  EXPECT_THAT(Effect(cluster, pinned_yaml("p", 6)).bound, IsEmpty());
  EXPECT_THAT(Effect(cluster, zones_yaml("a", 5, 5)).bound, IsEmpty());
  cluster.simulation().run();
  EXPECT_THAT(cluster.result("p").reason, HasSubstr("too little free within its NUMA nodes"));
  EXPECT_THAT(Effect(cluster, zones_yaml("a", 5, 6)).bound, ElementsAre("p"));

  cluster.remove(zones_yaml("a", 5, 6));
  EXPECT_THAT(Effect(cluster, pinned_yaml("q", 1)).bound, IsEmpty());
  EXPECT_THAT(cluster.result("q").reason, HasSubstr("without a NUMA report"));
}

TEST_F(Numa, AReportMayComeBeforeItsNode) {
  given(cluster, zones_yaml("b", 0, 0) + pinned_yaml("p", 6));
  EXPECT_THAT(Effect(cluster, numa_node_yaml("b")).bound, IsEmpty());
  EXPECT_THAT(Effect(cluster, zones_yaml("b", 0, 8)).bound, ElementsAre("p"));
}

TEST_F(Numa, APodCountsOnceBeforeAndAfterTheReportHasIt) {
  given(cluster, zones_yaml("a", 8, 8) + pinned_yaml("p", 5));
  // The watch shows each pod on its node, which a simulation does not do by itself.
  given(cluster, pinned_yaml("p", 5, on_a) + zones_yaml("a", 8, 3));
  EXPECT_THAT(Effect(cluster, pinned_yaml("q", 5)).bound, ElementsAre("q"));
  given(cluster, pinned_yaml("q", 5, on_a));
  // This report was made before q started.
  EXPECT_THAT(Effect(cluster, zones_yaml("a", 8, 3) + pinned_yaml("r", 4)).bound, IsEmpty());
}

TEST_F(Numa, ANewPodIsNotTakenForOneThatLeftUnseen) {
  given(cluster, zones_yaml("a", 3, 8) + pinned_yaml("p", 5));
  EXPECT_THAT(Effect(cluster, pinned_yaml("p", 5, on_a) + pinned_yaml("q", 5)).bound, IsEmpty());
  EXPECT_THAT(Effect(cluster, zones_yaml("a", 3, 3) + pinned_yaml("r", 3)).bound, ElementsAre("r"));
}

TEST_F(Numa, APodThatTheReportHasDroppedFreesNothingMore) {
  given(cluster, pinned_yaml("x", 4, on_a) + pinned_yaml("y", 4, on_a) + pinned_yaml("z", 4, on_a));
  given(cluster, zones_yaml("a", 4, 4) + pinned_yaml("p", 5));
  cluster.remove_pod("z");
  EXPECT_THAT(Effect(cluster).bound, IsEmpty());
  cluster.remove_pod("y");
  cluster.remove_pod("x");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("p"));
}

TEST_F(Numa, AKindThatMayNotBeListedIsNamedAndHoldsUpNoOtherPod) {
  cluster.simulation().apply(KindAccess{"topology.node.k8s.io/v1alpha2", "NodeResourceTopology", true});
  EXPECT_THAT(Effect(cluster, pinned_yaml("p", 1) + pod_yaml("q", "cpu: 1, memory: 1Gi")).bound,
              ElementsAre("q"));
  EXPECT_THAT(cluster.result("p").reason, HasSubstr("that the scheduler may list"));
}

TEST(NumaHistory, CachedAnswersAgreeWithTheReferenceEngine) {
  size_t evictions = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](unsigned end) { return static_cast<int>(random() % end); };
    const std::string toml = config_with({"numa-aware"});
    TestCluster fast(toml);
    TestCluster slow(toml, TestCluster::Mode::Slow);
    for (TestCluster* each : {&fast, &slow})
      given(*each,
            numa_node_yaml("n0") + numa_node_yaml("n1") + zones_yaml("n0", 8, 8) + zones_yaml("n1", 8, 8));
    std::map<std::string, std::pair<int, std::string>> asked;
    for (int step = 0; step < 40; ++step) {
      const std::array draws{below(4), below(2), below(9), below(9), below(3), below(step + 1)};
      const auto [action, node, first, second, priority, earlier] = draws;
      const std::string leaver = concat("p", earlier);
      std::string yaml;
      if (action == 0) {
        yaml = zones_yaml(concat("n", node), first, second);
      } else if (action == 1 && fast.has_pod(leaver)) {
        fast.remove_pod(leaver);
        slow.remove_pod(leaver);
      } else {
        const auto& [cpus, spec] = asked[concat("p", step)] = {1 + first, concat("priority: ", priority)};
        yaml = pinned_yaml(concat("p", step), cpus, spec);
      }
      const Effect cached(fast, yaml);
      const Effect reference(slow, yaml);
      ASSERT_EQ(cached.bound, reference.bound) << "seed " << seed << ", step " << step;
      ASSERT_EQ(cached.evicted, reference.evicted) << "seed " << seed << ", step " << step;
      evictions += cached.evicted.size();
      for (const std::string& name : cached.bound) {
        if (!fast.has_pod(name)) continue;
        const auto& [cpus, spec] = asked.at(name);
        const std::string seen =
            pinned_yaml(name, cpus, concat(spec, ", nodeName: ", fast.result(name).node));
        fast.apply(seen);
        slow.apply(seen);
      }
    }
  }
  EXPECT_GT(evictions, 0U);
}

}  // namespace
}  // namespace scoria::host
