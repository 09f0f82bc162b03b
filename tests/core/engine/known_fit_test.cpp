// Gangs that are cut out of free room must start, and evict nobody.
#include <random>

#include "core/engine/manifests.hpp"
#include "support/rounds.hpp"

namespace scoria::host {
namespace {

using testing::SizeIs;

class KnownFit : public testing::Test {
 protected:
  int below(int bound) { return static_cast<int>(random() % static_cast<uint32_t>(bound)); }

  /// A node whose pod could be evicted, and would make room for anything.
  static std::string tempting_victim() {
    return class_yaml("high", 9) + node_yaml("spare", "cpu: 512, nvidia.com/gpu: 64") +
           pod_yaml("victim", "cpu: 512, nvidia.com/gpu: 64", "", "nodeName: spare");
  }

  static void expect_start(TestCluster& cluster, const std::string& yaml, int pods) {
    const Effect effect(cluster, yaml);
    EXPECT_THAT(effect.evicted, IsEmpty()) << yaml;
    EXPECT_THAT(effect.bound, SizeIs(pods));
  }

  std::mt19937 random;
};

TEST_F(KnownFit, GangsOfUnlikePods) {
  for (uint32_t seed = 0; seed < rounds(150); ++seed) {
    SCOPED_TRACE(concat("seed ", seed));
    random.seed(seed);
    std::vector<std::pair<int, int>> roles(static_cast<size_t>(2 + below(14)));
    for (auto& [gpus, cpus] : roles) gpus = below(5), cpus = 4 + 4 * below(8);
    std::string yaml = tempting_victim();
    std::vector<std::string> pods;
    for (int node = 2 + below(4); node-- > 0;) {
      std::pair free(below(4) / 3, 4 * (below(4) / 3));
      for (int count = 1 + below(3); count > 0; --count) {
        const auto [gpus, cpus] = roles[static_cast<size_t>(below(static_cast<int>(roles.size())))];
        free = {free.first + gpus, free.second + cpus};
        pods.push_back(concat("cpu: ", cpus, ", nvidia.com/gpu: ", gpus));
      }
      yaml += node_yaml(concat("n", node), concat("cpu: ", free.second, ", nvidia.com/gpu: ", free.first));
    }
    std::ranges::shuffle(pods, random);
    yaml += group_yaml("g", concat("priorityClassName: high, minMember: ", pods.size()));
    for (size_t i = 0; i < pods.size(); ++i) yaml += pod_yaml(concat("g-", i), pods[i], in_group("g"));
    TestCluster cluster(config_with({"nodeorder", "binpack"}));
    expect_start(cluster, yaml, static_cast<int>(pods.size()));
  }
}

TEST_F(KnownFit, SubgroupsOfUnequalSizeInRacks) {
  for (uint32_t seed = 0; seed < rounds(150); ++seed) {
    SCOPED_TRACE(concat("seed ", seed));
    random.seed(seed);
    std::string yaml = tempting_victim() + hypernode_yaml("spare", 1, member_yaml("Node", "spare"));
    std::vector<int> sizes;
    int pods = 0;
    for (int rack = 2 + below(4); rack-- > 0 && pods < 15;) {
      std::string members;
      for (int subgroups = 1 + below(2); subgroups > 0 && pods < 15; --subgroups) {
        sizes.push_back(std::min(1 + below(4), 15 - pods));
        for (int i = 0; i < sizes.back(); ++i, ++pods) {
          yaml += node_yaml(concat("n", pods), "nvidia.com/gpu: 8");
          members += member_yaml("Node", concat("n", pods)) + ", ";
        }
      }
      yaml += hypernode_yaml(concat("rack", rack), 1, members);
    }
    std::ranges::shuffle(sizes, random);
    std::string policies;
    for (size_t part = 0; part < sizes.size(); ++part) {
      policies += concat("{name: p", part, ", labelSelector: {matchLabels: {part: p", part,
                         "}}, matchLabelKeys: [part], ", "subGroupSize: ", sizes[part],
                         ", networkTopology: {highestTierAllowed: 1}}, ");
      yaml += pods_yaml(concat("g", part), sizes[part], "nvidia.com/gpu: 8",
                        concat(in_group("g"), ", labels: {part: p", part, "}"));
    }
    yaml += group_yaml(
        "g", concat("priorityClassName: high, minMember: ", pods, ", subGroupPolicy: [", policies, "]"));
    TestCluster cluster(config_with({"network-topology-aware"}));
    expect_start(cluster, yaml, pods);
  }
}

TEST_F(KnownFit, GangsOfSlices) {
  for (uint32_t seed = 0; seed < rounds(150); ++seed) {
    SCOPED_TRACE(concat("seed ", seed));
    random.seed(seed);
    std::string yaml = tempting_victim();
    std::vector<int> sizes;
    for (int node = 1 + below(2); node-- > 0;) {
      const std::string name = concat("n", node);
      yaml += node_yaml(name, "nvidia.com/gpu: 20",
                        concat("annotations: {hami.io/node-nvidia-register: '", name,
                               "a,10,12000,100,A,0,true:", name, "b,10,12000,100,A,0,true:'}"));
      for (int card = 0; card < 2; ++card) {
        const int first = 1 + below(10);
        const int second = 1 + below(11 - first);
        sizes.insert(sizes.end(), {first, second, 12 - first - second});
      }
    }
    std::ranges::shuffle(sizes, random);
    yaml += group_yaml("g", concat("priorityClassName: high, minMember: ", sizes.size()));
    for (size_t i = 0; i < sizes.size(); ++i)
      yaml += pod_yaml(concat("g-", i), concat("nvidia.com/gpu: 1, nvidia.com/gpumem: ", 1000 * sizes[i]),
                       in_group("g"));
    TestCluster cluster("extends = 'default'");
    expect_start(cluster, yaml, static_cast<int>(sizes.size()));
  }
}

TEST_F(KnownFit, AGangWhosePodsMustAlternateBetweenNodes) {
  std::string yaml = node_yaml("a", "cpu: 24", "labels: {host: a}") +
                     node_yaml("b", "cpu: 22", "labels: {host: b}") + group_yaml("g", "minMember: 8");
  int number = 0;
  for (const int cpus : {7, 9, 9, 5})
    yaml += pod_yaml(concat("e", ++number), concat("cpu: ", cpus), in_group("g"));
  for (int i = 0; i < 4; ++i) {
    yaml += pod_yaml(concat("w", i), "cpu: 4", in_group("g") + ", labels: {a: w}",
                     "topologySpreadConstraints: [{maxSkew: 1, topologyKey: host, whenUnsatisfiable: "
                     "DoNotSchedule, labelSelector: {matchLabels: {a: w}}}]");
  }
  TestCluster cluster("extends = 'default'");
  expect_start(cluster, yaml, 8);
}

TEST_F(KnownFit, SumsEndTheSearchForAHopelessGangAtOnce) {
  // Its cards fall short, or there are too few places for its minimum, or no rack has enough.
  for (const auto& [workers, spec] : {std::pair(5, "minMember: 6"),
                                      {9, "minMember: 6"},
                                      {3, "minMember: 4, networkTopology: {highestTierAllowed: 1}"}}) {
    TestCluster cluster(config_with({"network-topology-aware"}, "search_budget = 1"));
    std::string yaml = group_yaml("g", spec) + pod_yaml("launcher", "", in_group("g")) +
                       pods_yaml("w", workers, "nvidia.com/gpu: 8", in_group("g"));
    for (const std::string rack : {"a", "b"}) {
      yaml +=
          sharing_node_yaml(rack + "0", 8) + sharing_node_yaml(rack + "1", 8) +
          hypernode_yaml(rack, 1, member_yaml("Node", rack + "0") + ", " + member_yaml("Node", rack + "1"));
    }
    given(cluster, yaml);
    EXPECT_THAT(cluster.result("w-0").reason,
                testing::AllOf(HasSubstr("has room for"), testing::Not(HasSubstr("budget"))));
  }
}

TEST_F(KnownFit, ASmallJobLeavesAnIdleSpineWhole) {
  std::string yaml =
      hypernode_yaml("idle", 2, member_yaml("HyperNode", "a") + ", " + member_yaml("HyperNode", "b")) +
      hypernode_yaml("used", 2, member_yaml("HyperNode", "c") + ", " + member_yaml("HyperNode", "d"));
  for (const std::string rack : {"a", "b", "c", "d"})
    yaml +=
        node_yaml(rack + "0", "nvidia.com/gpu: 8") + hypernode_yaml(rack, 1, member_yaml("Node", rack + "0"));
  TestCluster cluster("extends = 'default'");
  given(cluster, yaml + pod_yaml("running", "nvidia.com/gpu: 8", "", "nodeName: c0") +
                     gang_yaml("small", 1, "nvidia.com/gpu: 8",
                               "minMember: 1, networkTopology: {highestTierAllowed: 1}"));
  EXPECT_EQ(cluster.result("small-0").node, "d0");
}

TEST_F(KnownFit, AJobWithoutCardsTakesARackWithoutCards) {
  TestCluster cluster("extends = 'default'");
  given(cluster, node_yaml("a0", "cpu: 8, nvidia.com/gpu: 8") +
                     hypernode_yaml("a", 1, member_yaml("Node", "a0")) + node_yaml("b0", "cpu: 16") +
                     hypernode_yaml("b", 1, member_yaml("Node", "b0")) +
                     gang_yaml("g", 2, "cpu: 1", "minMember: 2, networkTopology: {highestTierAllowed: 1}"));
  EXPECT_EQ(cluster.result("g-0").node, "b0");
}

/// The two samplers must share node b, whichever role is placed first.
std::string awkward_gang() {
  return node_yaml("a", "cpu: 24, nvidia.com/gpu: 4") + node_yaml("b", "cpu: 32, nvidia.com/gpu: 4") +
         node_yaml("c", "cpu: 24, nvidia.com/gpu: 8") + group_yaml("g", "minMember: 4") +
         pods_yaml("trainer", 2, "cpu: 16, nvidia.com/gpu: 4", in_group("g")) +
         pods_yaml("sampler", 2, "cpu: 16, nvidia.com/gpu: 2", in_group("g"));
}

TEST_F(KnownFit, AGangLeavesOutTheOptionalPodThatFitsNowhere) {
  TestCluster cluster(config_with({}));
  expect_start(cluster, pod_yaml("huge", "cpu: 99", in_group("g")) + awkward_gang(), 4);
}

TEST_F(KnownFit, TheReasonSaysWhenTheBudgetEndsTheSearch) {
  TestCluster cluster(config_with({}, "search_budget = 1"));
  given(cluster, awkward_gang());
  EXPECT_THAT(cluster.result("trainer-0").reason,
              HasSubstr("the search for another arrangement ran out of budget"));
}

TEST(Shortfall, APodHearsOfTheBestNodeAndOfAllFreeCards) {
  TestCluster cluster(config_with({}));
  given(cluster, sharing_node_yaml("a", 8) + node_yaml("b", "nvidia.com/gpu: 8") +
                     node_yaml("cordoned", "nvidia.com/gpu: 8", "", "unschedulable: true") +
                     pod_yaml("plain", "nvidia.com/gpu: 5", "", "nodeName: b") +
                     pod_yaml("half", "nvidia.com/gpu: 4"));
  given(cluster, pod_yaml("wide", "nvidia.com/gpu: 8"));
  EXPECT_THAT(cluster.result("wide").reason,
              testing::EndsWith("; the best node has 4 of 8 cards free, and 7 are free in all"));
}

TEST(Shortfall, SoDoesAGangOfSeveralRolesAndOneWithoutCards) {
  TestCluster cluster(config_with({}));
  given(cluster, node_yaml("a", "cpu: 64, nvidia.com/gpu: 48") + group_yaml("g", "minMember: 12") +
                     pod_yaml("master", "cpu: 2, nvidia.com/gpu: 8", in_group("g")) +
                     pods_yaml("w", 11, "cpu: 1, nvidia.com/gpu: 8", in_group("g")) +
                     gang_yaml("plain", 3, "cpu: 32", "minMember: 3"));
  EXPECT_THAT(cluster.result("master").reason,
              testing::EndsWith("; it needs 96 cards, and 48 are free in all"));
  EXPECT_THAT(cluster.result("plain-0").reason, testing::EndsWith("; it needs 96 cpu in all, with 64 free"));
}

TEST(Shortfall, AGangHearsAllThatItLacks) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster, node_yaml("a", "nvidia.com/gpu: 48") + queue_yaml("q", "capability: {nvidia.com/gpu: 40}") +
                     gang_yaml("wide", 12, "nvidia.com/gpu: 8", "minMember: 12") +
                     gang_yaml("capped", 6, "nvidia.com/gpu: 8", "minMember: 6, queue: q"));
  EXPECT_THAT(cluster.result("wide-0").reason,
              testing::EndsWith("; it needs 96 cards, and 48 are free in all"));
  EXPECT_EQ(cluster.result("capped-0").reason,
            "gang of 6 has room for 5: queue q: nvidia.com/gpu needs 48, has 40 left of capability 40");
}

}  // namespace
}  // namespace scoria::host
