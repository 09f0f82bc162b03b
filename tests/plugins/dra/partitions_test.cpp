// Devices that draw on shared counters.
#include "plugins/dra/claims_fixture.hpp"

namespace scoria::host {
namespace {

using Partitions = Claims;

constexpr std::string_view eighty = "sharedCounters: [{name: s, counters: {memory: {value: 80Gi}}}], ";

std::string drawing(int gibibytes, std::string_view more = "") {
  return concat("consumesCounters: [{counterSet: s, counters: {memory: {value: ", gibibytes, "Gi}}}], ",
                more);
}

/// A whole card and its two halves, in the layout of 1.34.
std::string card() {
  return concat(eighty, devices({drawing(80), drawing(40), drawing(40)}));
}

TEST_F(Partitions, CountersAreGivenBackWhenTheSearchGoesBack) {
  cluster.apply(slice_yaml("a", "gpu", card()));
  EXPECT_THAT(ask("three", exactly("r", "gpu", "count: 3")), HasSubstr("1 without enough"));
  EXPECT_THAT(ask("all", exactly("r", "gpu", all_of_them)), HasSubstr("1 without enough"));
  EXPECT_FALSE(is_cached("three"));
  EXPECT_EQ(ask("p", exactly("r", "gpu") + exactly("s", "gpu")), "r=a/d1 s=a/d2");
}

TEST_F(Partitions, ACachedAnswerFollowsTheCounters) {
  cluster.apply(slice_yaml("a", "gpu", card()) + holding_yaml("old", "pool: a, device: d0"));
  EXPECT_THAT(ask("p", exactly("r", "gpu")), HasSubstr("1 without enough"));
  EXPECT_TRUE(is_cached("p"));
  given(cluster, holding_yaml("old", "pool: a, device: d1"));
  EXPECT_EQ(held_by("p"), "r=a/d2");
}

TEST_F(Partitions, ASetInASliceOfItsOwnServesTheWholePoolOnEveryNode) {
  cluster.apply(
      slice_yaml("a", "gpu", in_pool("rack", 3) + devices({drawing(60)})) +
      slice_yaml("b", "gpu", concat(in_pool("rack", 3), "devices: [{name: e, ", drawing(60), "}]")) +
      slice_yaml("gone", "gpu", concat(in_pool("rack", 3), eighty)) +
      slice_yaml("a", "nic", concat(in_pool("rack", 1), card())));
  EXPECT_EQ(ask("p", exactly("r", "gpu")), "r=rack/d0");
  EXPECT_THAT(ask("q", exactly("r", "gpu")),
              HasSubstr("1 with less than 1 deviceclass/gpu free, 1 without enough"));
  EXPECT_EQ(ask("other-driver", exactly("r", "nic")), "r=rack/d0");
  cluster.remove(claim_yaml("p", ""));
  cluster.settle();
  EXPECT_NE(held_by("q"), "");
}

TEST_F(Partitions, SetsBesideTheirDevicesMayShareAName) {
  cluster.apply(slice_yaml("a", "gpu", concat(in_pool("a", 2), eighty, devices({drawing(80)}))) +
                slice_yaml("a", "gpu",
                           concat(in_pool("a", 2), eighty, "devices: [{name: e, ", drawing(80), "}]"), "-2"));
  EXPECT_EQ(ask("p", exactly("r", "gpu", "count: 2")), "r=a/d0 r=a/e");
}

TEST_F(Partitions, AMissingCounterOrASetListedTwiceSpoilsThePool) {
  cluster.apply(slice_yaml("a", "gpu", devices({"", drawing(1)})));
  EXPECT_THAT(ask("p", exactly("r", "gpu")), HasSubstr("draw on a missing counter"));
  given(cluster, slice_yaml("a", "gpu", "sharedCounters: [{name: s}], " + devices({"", drawing(1)})));
  EXPECT_THAT(ask("q", exactly("r", "gpu")), HasSubstr("draw on a missing counter"));
  given(cluster, slice_yaml("a", "gpu", in_pool("a", 3) + devices({drawing(1)})) +
                     slice_yaml("a", "gpu", concat(in_pool("a", 3), eighty), "-1") +
                     slice_yaml("a", "gpu", concat(in_pool("a", 3), eighty), "-2"));
  EXPECT_THAT(ask("s", exactly("r", "gpu")), HasSubstr("lists a counter set twice"));
}

TEST_F(Partitions, AShareableDeviceDrawsOnce) {
  cluster.apply(slice_yaml(
      "a", "gpu",
      concat(eighty, devices({drawing(50, "allowMultipleAllocations: true"), drawing(30), drawing(30)}))));
  EXPECT_EQ(ask("p", exactly("r", "gpu") + exactly("s", "gpu")), "r=a/d0 s=a/d0");
  EXPECT_EQ(ask("q", exactly("r", "gpu", "count: 2")), "r=a/d0 r=a/d1");
  EXPECT_THAT(ask("s", exactly("r", "gpu", "count: 2")), HasSubstr("1 without enough"));
}

TEST_F(Partitions, ABindIsGivenUpWhenAnotherClaimTakesItsCounters) {
  const Decision decision = decide(slice_yaml("a", "gpu", card()) + claim_yaml("p", exactly("r", "gpu")) +
                                   pod_yaml("p", "", "", claiming({"p"})));
  cluster.apply(holding_yaml("rival", "pool: a, device: d2"));
  cluster.simulation().answer(decision);
  EXPECT_THAT(cluster.result("p").reason, HasSubstr("has lost a device to another claim"));
}

TEST_F(Partitions, AHopelessSearchOverCountersStaysWithinItsBudget) {
  std::vector<std::string> members;
  members.reserve(40);
  for (int i = 0; i < 40; ++i) members.push_back(drawing(100 + i));
  cluster.apply(slice_yaml(
      "a", "gpu", "sharedCounters: [{name: s, counters: {memory: {value: 2000Gi}}}], " + devices(members)));
  EXPECT_THAT(ask("p", exactly("r", "gpu", "count: 19")), HasSubstr("ran out of budget"));
}

}  // namespace
}  // namespace scoria::host
