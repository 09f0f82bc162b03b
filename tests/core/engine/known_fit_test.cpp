// Gangs that are cut out of free room must start, and evict nobody. SCORIA_CUTS sets how many are tried.
#include <random>

#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

using testing::SizeIs;

class KnownFit : public testing::Test {
 protected:
  static uint32_t cuts() {
    const char* wanted = std::getenv("SCORIA_CUTS");
    return parse_integer<uint32_t>(wanted != nullptr ? wanted : "150").value();
  }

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
  for (uint32_t seed = 0; seed < cuts(); ++seed) {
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
  for (uint32_t seed = 0; seed < cuts(); ++seed) {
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
