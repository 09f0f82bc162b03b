// Guarantees, shares and admission count cards, however many slots each one has.
#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

using testing::SizeIs;

constexpr std::string_view whole_card = "nvidia.com/gpu: 1";
constexpr std::string_view quarter_card = "nvidia.com/gpu: 1, nvidia.com/gpumem: 4000";

TEST(CardQuota, AGuaranteeKeepsCardsAndASliceIsItsLargerFraction) {
  const std::vector<std::pair<std::string_view, size_t>> cases = {
      {whole_card, 4},
      {quarter_card, 16},
      {"nvidia.com/gpu: 2, nvidia.com/gpumem-percentage: 50", 4},
      {"nvidia.com/gpu: 1, nvidia.com/gpumem: 100, nvidia.com/gpucores: 50", 8}};
  for (const std::string_view plugin : {"capacity", "proportion"}) {
    for (const auto& [limits, fitting] : cases) {
      SCOPED_TRACE(concat(plugin, " ", limits));
      TestCluster cluster(config_with({plugin}));
      const Effect effect(cluster, sharing_node_yaml("a", 8) + pods_yaml("p", 20, limits) +
                                       queue_yaml("idle", "guarantee: {resource: {nvidia.com/gpu: 4}}"));
      EXPECT_THAT(effect.bound, SizeIs(fitting));
      EXPECT_THAT(cluster.result("p-19").reason,
                  testing::EndsWith("has 0 left of the cluster's 8, after other queues' guarantees"));
    }
  }
}

TEST(CardQuota, ACapabilityCountsRequests) {
  TestCluster cluster(config_with({"capacity"}));
  const Effect effect(cluster, sharing_node_yaml("a", 8) +
                                   queue_yaml("q", "capability: {nvidia.com/gpu: 2}") +
                                   pods_yaml("p", 4, quarter_card, in_queue("q")));
  EXPECT_THAT(effect.bound, SizeIs(2));
}

TEST(CardQuota, WholeCardsAreAdmittedUpToTheClustersCards) {
  const auto phase_of = [](const std::string& toml, const std::string& group) {
    TestCluster cluster(toml);
    given(cluster, sharing_node_yaml("a", 8) + group);
    return name_of(cluster.job("g").phase);
  };
  const std::string toml = config_with({"capacity"});
  const std::string twenty = "minMember: 20, minResources: {nvidia.com/gpu: 20}";
  EXPECT_EQ(phase_of(toml, group_yaml("g", "minResources: {nvidia.com/gpu: 8}")), "Inqueue");
  EXPECT_EQ(phase_of(toml, group_yaml("g", twenty)), "Pending");
  EXPECT_EQ(phase_of(config_with({"overcommit"}), group_yaml("g", twenty)), "Pending");

  // Slices show in minResources, in the pods, or in the backend's default.
  EXPECT_EQ(phase_of(toml, group_yaml("g", "minResources: {nvidia.com/gpu: 20, nvidia.com/gpumem: 80000}")),
            "Inqueue");
  EXPECT_EQ(phase_of(toml, gang_yaml("g", 20, quarter_card, twenty)), "Running");
  EXPECT_EQ(phase_of("[[device]]\nname = 'nvidia'\nargs = { default_memory = 4000 }\n"
                     "[[plugin]]\nname = 'capacity'\n[[plugin]]\nname = 'gang'\n",
                     group_yaml("g", twenty)),
            "Inqueue");
}

TEST(CardQuota, ProportionDividesCardsAndNotSlots) {
  for (const auto& [limits, pods] : {std::pair(whole_card, 2), std::pair(quarter_card, 8)}) {
    SCOPED_TRACE(limits);
    TestCluster cluster(config_with({"proportion"}));
    given(cluster, sharing_node_yaml("a", 2) + queue_yaml("late", "") + pods_yaml("early", pods, limits));
    const Effect effect(cluster, pods_yaml("late", pods, limits, in_queue("late")));
    EXPECT_THAT(effect.bound, SizeIs(pods / 2));
    EXPECT_THAT(cluster.simulation().outcome().queues.at(1).deserved,
                testing::Contains(testing::Pair("nvidia.com/gpu", "1")));
  }
}

TEST(CardQuota, SlicesWithinTheDeservedCardsAreNotBorrowed) {
  TestCluster cluster(config_with({"capacity"}));
  given(cluster, sharing_node_yaml("a", 1) + queue_yaml("slices", "deserved: {nvidia.com/gpu: 1}") +
                     queue_yaml("late", "deserved: {nvidia.com/gpu: 1}") +
                     pods_yaml("slice", 4, quarter_card, in_queue("slices")));
  EXPECT_THAT(Effect(cluster, pod_yaml("p", quarter_card, in_queue("late"))).evicted, IsEmpty());
}

}  // namespace
}  // namespace scoria::host
