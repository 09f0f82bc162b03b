// Compares plans with brute force on small clusters.
#include "core/engine/contest.hpp"
#include "core/engine/manifests.hpp"
#include "support/rounds.hpp"

namespace scoria::host {
namespace {

TEST(LeastHarm, EveryPlanIsRightfulAndNearlyAllAreTheBest) {
  const uint32_t contests = rounds(600);
  int plans = 0;
  std::vector<uint32_t> not_the_best;
  std::map<std::string_view, int> kinds;
  for (uint32_t seed = 0; seed < contests; ++seed) {
    const Contest contest(seed);
    SCOPED_TRACE(concat("seed ", seed));
    TestCluster cluster(config_with({"capacity"}));
    given(cluster, contest.running_yaml());
    const Effect effect(cluster, contest.claimant_yaml());
    Contest::Victims victims;
    for (size_t pod = 0; pod < victims.size(); ++pod)
      victims[pod] = std::ranges::count(effect.evicted, Contest::pod_name(pod)) > 0;

    const std::optional<Contest::Cost> least = contest.least_cost();
    if (victims.any()) {
      EXPECT_THAT(effect.bound, testing::Not(IsEmpty()));
      EXPECT_EQ(contest.objection(victims), "")
          << victims << contest.running_yaml() << contest.claimant_yaml();
      EXPECT_EQ(contest.needless(victims), std::nullopt) << victims;
    }
    if (!least || *least == Contest::Cost()) continue;
    ++plans;
    if (effect.bound.empty() || contest.cost_of(victims) > *least) not_the_best.push_back(seed);
    kinds["subgroups"] += contest.has_subgroups() ? 1 : 0;
    kinds["shared cards"] += contest.shares_cards() ? 1 : 0;
    kinds["queue trees"] += contest.has_tree() ? 1 : 0;
  }
  RecordProperty("plans", plans);
  RecordProperty("not_the_best", static_cast<int>(not_the_best.size()));
  EXPECT_LE(50 * std::ssize(not_the_best), plans) << testing::PrintToString(not_the_best);
  for (const auto& [kind, count] : kinds) EXPECT_GT(count, contests / 30) << kind;
}

}  // namespace
}  // namespace scoria::host
