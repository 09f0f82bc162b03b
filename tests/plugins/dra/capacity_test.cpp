// Devices that several requests share by capacity, and distinctAttribute.
#include "plugins/dra/claims_fixture.hpp"

namespace scoria::host {
namespace {

using Shares = Claims;

std::string shareable(std::string_view policy = "") {
  return concat("allowMultipleAllocations: true, capacity: {memory: {value: 80Gi, ",
                policy.empty() ? "" : concat("requestPolicy: {", policy, "}"), "}}");
}

std::string memory(std::string_view amount, std::string_view more = "", std::string_view name = "r") {
  return exactly(name, "gpu", concat("capacity: {requests: {memory: ", amount, "}}, ", more));
}

TEST_F(Shares, ARequestIsRoundedUpByThePolicy) {
  struct Case {
    std::string_view policy;
    std::string_view asked;
    std::string_view consumed;
  };
  constexpr std::string_view listed = "default: 10Gi, validValues: [10Gi, 40Gi]";
  constexpr std::string_view stepped = "default: 5Gi, validRange: {min: 5Gi, step: 10Gi, max: 30Gi}";
  int serial = 0;
  for (const auto& [policy, asked, consumed] : std::initializer_list<Case>{
           {"", "", "80Gi"},
           {"", "1500m", "1500m"},
           {"", "0", "0"},
           {"", "81Gi", ""},
           {listed, "", "10Gi"},
           {listed, "11Gi", "40Gi"},
           {listed, "41Gi", ""},
           {stepped, "1", "5Gi"},
           {stepped, "15Gi", "15Gi"},
           {stepped, "16Gi", "25Gi"},
           {stepped, "26Gi", ""},
           {"default: 0, validRange: {min: 0, step: 250m}", "300m", "500m"},
       }) {
    const std::string name = concat("p", ++serial);
    cluster.apply(slice_yaml("a", "gpu", devices({shareable(policy)})));
    ask(name, asked.empty() ? exactly("r", "gpu") : memory(asked));
    EXPECT_EQ(result_of(name)["consumedCapacity"]["memory"].text(), consumed) << policy << " " << asked;
    cluster.remove_pod(name);
    cluster.remove(claim_yaml(name, ""));
  }
}

TEST_F(Shares, ClaimsAndRequestsShareADeviceUntilItIsFull) {
  cluster.apply(slice_yaml("a", "gpu", devices({shareable()})));
  EXPECT_EQ(ask("p", memory("20Gi") + memory("30Gi", "", "s")), "r=a/d0 s=a/d0");
  EXPECT_THAT(ask("twice", memory("1Gi", "count: 2")), HasSubstr("1 without enough"));
  EXPECT_THAT(ask("pair", memory("20Gi") + memory("20Gi", "", "s")), HasSubstr("1 without enough"));
  EXPECT_THAT(ask("large", memory("31Gi")), HasSubstr("1 without enough"));
  EXPECT_EQ(ask("q", memory("30Gi", selecting("device.allowMultipleAllocations"))), "r=a/d0");

  const Value results = status_of("p")["allocation"]["devices"]["results"];
  const std::set<std::string_view> ids{results.at(0)["shareID"].text(), results.at(1)["shareID"].text(),
                                       result_of("q")["shareID"].text()};
  EXPECT_EQ(ids.size(), 3);
  EXPECT_THAT(std::string(*ids.begin()), testing::MatchesRegex("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"));
}

TEST_F(Shares, ACachedAnswerFollowsWhatOtherClaimsConsume) {
  const auto other = [](std::string_view amount) {
    return holding_yaml("old",
                        concat("pool: a, device: d0, shareID: x, consumedCapacity: {memory: ", amount, "}"));
  };
  cluster.apply(slice_yaml("a", "gpu", devices({shareable()})) + other("70Gi"));
  EXPECT_THAT(ask("p", memory("20Gi")), HasSubstr("1 without enough"));
  EXPECT_TRUE(is_cached("p"));
  EXPECT_EQ(ask("q", memory("10Gi")), "r=a/d0");
  EXPECT_THAT(Effect(cluster, other("50Gi")).bound, ElementsAre("p"));
}

TEST_F(Shares, InDoubtTheWholeDeviceIsTaken) {
  cluster.apply(
      slice_yaml("a", "gpu", devices({shareable(), shareable(), "capacity: {memory: {value: 80Gi}}"})) +
      holding_yaml("whole", "pool: a, device: d0") +
      holding_yaml("odd", "pool: a, device: d1, shareID: x, consumedCapacity: {memory: -1}") +
      holding_yaml("earlier", "pool: a, device: d2, shareID: x"));
  EXPECT_THAT(ask("p", memory("1")), HasSubstr("1 without enough"));
}

TEST_F(Shares, ACapacityRequestOnlyFiltersDevicesThatCannotBeShared) {
  cluster.apply(slice_yaml(
      "a", "gpu", devices({"", "capacity: {memory: {value: 8Gi}}", "capacity: {memory: {value: 9Gi}}"})));
  EXPECT_EQ(ask("p", memory("9Gi", all_of_them)), "r=a/d2");
  EXPECT_EQ(to_json(result_of("p")), R"({"request":"r","driver":"gpu","pool":"a","device":"d2"})");
  EXPECT_THAT(ask("q", memory("-1")), HasSubstr("an amount of memory that no device can have"));
  std::string names;
  for (int i = 0; i < 600; ++i) names += concat("c", i, ": 1, ");
  EXPECT_THAT(ask("s", exactly("r", "gpu", concat("capacity: {requests: {", names, "}}"))),
              HasSubstr("past the limit of 2048 steps"));
}

TEST_F(Shares, AShareCountsOnceWhileItsBindGoesOn) {
  cluster.apply(slice_yaml("a", "gpu", devices({shareable() + ", bindingConditions: [Ready]"})));
  EXPECT_EQ(ask("p", memory("40Gi")), "r=a/d0");
  EXPECT_EQ(ask("q", memory("40Gi")), "r=a/d0");
}

TEST_F(Shares, ABindIsGivenUpWhenAnotherClaimTakesItsCapacity) {
  const Decision decision = decide(slice_yaml("a", "gpu", devices({shareable()})) +
                                   claim_yaml("p", memory("50Gi")) + pod_yaml("p", "", "", claiming({"p"})));
  cluster.apply(holding_yaml("rival", "pool: a, device: d0, shareID: x, consumedCapacity: {memory: 31Gi}"));
  cluster.simulation().answer(decision);
  EXPECT_THAT(cluster.result("p").reason, HasSubstr("has lost a device to another claim"));
}

TEST_F(Shares, DistinctValuesHoldBetweenRequestsAndWithinOne) {
  constexpr std::string_view distinct = "constraints: [{distinctAttribute: example.com/numa}]";
  const std::string any = ", allowMultipleAllocations: true";
  cluster.apply(
      slice_yaml("a", "gpu", devices({"", numa(0) + any, numa(1) + any, numa(0) + any, numa(2) + any})));
  EXPECT_EQ(ask("p", exactly("r", "gpu") + exactly("s", "gpu"), distinct), "r=a/d1 s=a/d2");
  EXPECT_EQ(ask("q", exactly("r", "gpu", "count: 3"), distinct), "r=a/d1 r=a/d2 r=a/d4");
  EXPECT_THAT(ask("s", exactly("r", "gpu", "count: 4"), distinct), HasSubstr("1 without enough"));
}

}  // namespace
}  // namespace scoria::host
