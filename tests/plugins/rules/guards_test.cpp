// Unready pods under a PodDisruptionBudget, and the cap on a cooldown.
#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

/// A pod of one cpu on node a. Those of lower priority are evicted first.
std::string member_with(std::string_view name, std::string_view ready, int priority) {
  std::string yaml = pod_yaml(name, "cpu: 1", "labels: {app: web}", concat(on_a, ", priority: ", priority));
  return yaml.insert(yaml.rfind('}'),
                     concat(", status: {conditions: [{type: Ready, status: '", ready, "'}]}"));
}

std::string web_budget(std::string_view spec, std::string_view rest = "") {
  return concat(
      "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {selector: "
      "{matchLabels: {app: web}}, ",
      spec, "}, ", rest, "}\n");
}

std::string counted(int healthy, int desired) {
  return concat("status: {currentHealthy: ", healthy, ", desiredHealthy: ", desired,
                ", disruptionsAllowed: ", std::max(healthy - desired, 0), "}");
}

/// Whom three urgent pods evict from a full node with one unready pod and two ready ones.
std::vector<std::string> victims_under(const std::string& budget, std::string_view first_is_ready = "False") {
  TestCluster cluster(config_with({"pdb"}));
  given(cluster, node_yaml("a", "cpu: 3") + member_with("sick", first_is_ready, 1) +
                     member_with("well", "True", 2) + member_with("last", "True", 3) + budget);
  return Effect(cluster, pods_yaml("new", 3, "cpu: 1", "", "priority: 9")).evicted;
}

constexpr std::string_view always_allow = "unhealthyPodEvictionPolicy: AlwaysAllow, ";

TEST(UnreadyPods, AlwaysAllowLetsThemGoFromABrokenBudget) {
  EXPECT_THAT(victims_under(web_budget(always_allow, counted(2, 3))), ElementsAre("sick"));
  EXPECT_THAT(victims_under(web_budget(always_allow, counted(2, 3)), "Unknown"), ElementsAre("sick"));
  EXPECT_THAT(victims_under(web_budget(always_allow, counted(3, 3)), "True"), IsEmpty());
}

TEST(UnreadyPods, ByDefaultTheyGoOnlyWhileTheApplicationIsHealthy) {
  for (const std::string_view policy : {"", "unhealthyPodEvictionPolicy: IfHealthyBudget"}) {
    EXPECT_THAT(victims_under(web_budget(policy, counted(2, 2))), ElementsAre("sick"));
    EXPECT_THAT(victims_under(web_budget(policy, counted(2, 3))), IsEmpty());
    EXPECT_THAT(victims_under(web_budget(policy, counted(0, 0))), IsEmpty());
  }
}

TEST(UnreadyPods, TheyDebitNoBudget) {
  EXPECT_THAT(victims_under(web_budget("", counted(2, 1))), ElementsAre("sick", "well"));
}

TEST(UnreadyPods, ABudgetWithoutAStatusExpectsThemButDoesNotCountThemHealthy) {
  EXPECT_THAT(victims_under(web_budget("minAvailable: 3")), IsEmpty());
  EXPECT_THAT(victims_under(web_budget(concat(always_allow, "minAvailable: 3"))), ElementsAre("sick"));
  EXPECT_THAT(victims_under(web_budget("minAvailable: 1")), ElementsAre("sick", "well"));
  EXPECT_THAT(victims_under(web_budget("maxUnavailable: 1")), ElementsAre("sick"));
}

TEST(UnreadyPods, ABudgetThatCannotBeReadShieldsThemToo) {
  EXPECT_THAT(
      victims_under(concat("---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, "
                           "spec: {",
                           always_allow, "selector: {matchExpressions: [{key: app, operator: Near}]}}}\n")),
      IsEmpty());
}

/// Whether a pod that asks for this cooldown is evicted exactly so long after it was scheduled.
bool cools_for(Millis expected, std::string_view asked, std::string_view arguments = "") {
  TestCluster cluster(concat(config_with({"cdp"}), arguments));
  given(cluster,
        node_yaml("a", "cpu: 1") +
            pod_yaml("low", "cpu: 1", concat("annotations: {volcano.sh/cooldown-time: '", asked, "'}")));
  cluster.apply(pod_yaml("new", "cpu: 1", "", "priority: 9"));
  if (expected > 0) {
    cluster.advance(expected - 1'000);
    if (!Effect(cluster).evicted.empty()) return false;
    cluster.advance(1'000);
  }
  return Effect(cluster).evicted.size() == 1;
}

TEST(MaxCooldown, CapsWhatAPodAsksFor) {
  constexpr Millis minute = 60'000;
  EXPECT_TRUE(cools_for(60 * minute, "48h"));
  EXPECT_TRUE(cools_for(59 * minute, "59m"));
  EXPECT_TRUE(cools_for(120 * minute, "48h", "args = { max_cooldown = '2h' }"));
  EXPECT_TRUE(cools_for(0, "48h", "args = { max_cooldown = '0' }"));
}

TEST(MaxCooldown, CapsADurationThatWouldOverflowAndIgnoresWhatIsNone) {
  EXPECT_TRUE(cools_for(3'600'000, "99999999999999999999999h"));
  for (const std::string_view nonsense : {"5", "55", "-1h", "soon", ""})
    EXPECT_TRUE(cools_for(0, nonsense)) << nonsense;
}

TEST(MaxCooldown, MustBeADurationOfAtMostAYear) {
  for (const std::string_view wrong : {"soon", "-1h", "9000h"}) {
    EXPECT_THAT(
        [&] {
          TestCluster(concat(config_with({"cdp"}), "args = { max_cooldown = '", wrong, "' }")).settle();
        },
        testing::ThrowsMessage<std::exception>(HasSubstr("must be a duration of at most a year")));
  }
}

}  // namespace
}  // namespace scoria::host
