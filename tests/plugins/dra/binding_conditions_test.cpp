// Devices that a driver must prepare before the Binding. The wait itself is tested on a real API server.
#include "plugins/dra/claims_fixture.hpp"

namespace scoria::host {
namespace {

using BindingConditions = Claims;

constexpr std::string_view conditions = "bindingConditions: [Attached], bindingFailureConditions: [Broken]";
constexpr std::string_view for_another = "reservedFor: [{resource: pods, name: x, uid: x}], ";

std::string awaiting(std::string_view status, std::string_view allocation = "") {
  return holding_yaml("c", concat("pool: a, device: d0, ", conditions), status, allocation);
}

std::string report(std::string_view type, std::string_view truth = "True", std::string_view device = "d0") {
  return concat("devices: [{driver: gpu, pool: a, device: ", device, ", conditions: [{type: ", type,
                ", status: '", truth, "'}]}]");
}

TEST_F(BindingConditions, TheyAreCopiedAndTheirPoolsComeLast) {
  cluster.apply(
      slice_yaml("a-far", "gpu",
                 "nodeName: null, allNodes: true, " + devices({concat(conditions, ", bindsToNode: true")})) +
      slice_yaml("a", "gpu", in_pool("near", 1) + plain_devices(1)));
  EXPECT_EQ(ask("p", exactly("r", "gpu")), "r=near/d0");
  EXPECT_FALSE(status_of("p")["allocation"]["allocationTimestamp"]);
  EXPECT_EQ(ask("q", exactly("r", "gpu")), "r=a-far/d0");
  EXPECT_THAT(to_json(result_of("q")),
              HasSubstr(R"("bindingConditions":["Attached"],"bindingFailureConditions":["Broken"])"));
  EXPECT_THAT(to_json(status_of("q")["allocation"]["nodeSelector"]),
              HasSubstr(concat(R"("values":[")", cluster.result("q").node, "\"]")));
  EXPECT_THAT(std::string(status_of("q")["allocation"]["allocationTimestamp"].text()),
              testing::MatchesRegex("[0-9-]{10}T[0-9:]{8}Z"));
}

TEST_F(BindingConditions, NoPodJoinsAnAllocationThatHasFailed) {
  given(cluster, awaiting(concat(for_another, report("Broken"))) + pod_yaml("p", "", "", claiming({"c"})));
  EXPECT_THAT(cluster.result("p").reason, HasSubstr("has the failure condition Broken of device d0"));
  EXPECT_THAT(Effect(cluster, awaiting(concat(for_another, report("Broken", "False")))).bound,
              ElementsAre("p"));
  EXPECT_THAT(Effect(cluster, awaiting(concat(for_another, report("Broken", "True", "d1"))) +
                                  pod_yaml("q", "", "", claiming({"c"})))
                  .bound,
              ElementsAre("q"));
}

TEST_F(BindingConditions, TenMinutesEndOnlyAnAllocationThatIsNotReady) {
  cluster.apply(slice_yaml("a", "gpu", devices({std::string(conditions)})));
  ask("c", exactly("r", "gpu"));
  const std::string since =
      "allocationTimestamp: " + to_json(status_of("c")["allocation"]["allocationTimestamp"]);
  cluster.advance(598'000);
  EXPECT_THAT(Effect(cluster, pod_yaml("p", "", "", claiming({"c"}))).bound, ElementsAre("p"));
  cluster.advance(2'000);
  given(cluster, pod_yaml("q", "", "", claiming({"c"})));
  EXPECT_THAT(cluster.result("q").reason,
              HasSubstr("has waited 10 minutes for condition Attached of device d0"));
  EXPECT_THAT(Effect(cluster, awaiting(concat(for_another, report("Attached")), since)).bound,
              ElementsAre("q"));
}

TEST_F(BindingConditions, AFailedAllocationThatNobodyElseHasIsMadeAnew) {
  given(cluster,
        slice_yaml("a", "gpu", plain_devices(1)) +
            awaiting("reservedFor: [{resource: pods, name: p, uid: 'Pod:default:p'}], " + report("Broken")) +
            pod_yaml("p", "", "", claiming({"c"})));
  EXPECT_THAT(cluster.result("p").reason, HasSubstr("has the failure condition Broken"));
  EXPECT_EQ(to_json(status_of("c")), "{}");
  cluster.advance(60'000);
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("p"));
  EXPECT_EQ(held_by("c"), "r=a/d0");
}

}  // namespace
}  // namespace scoria::host
