// What devices take of their node's cpu and memory.
#include "core/hooks/bind_steps.hpp"
#include "plugins/dra/claims_fixture.hpp"

namespace scoria::host {
namespace {

class NodeCosts : public Claims {
 protected:
  void offer(std::string_view costs, std::string_view more = "") {
    const std::string device = concat("nodeAllocatableResources: {", costs, "}, ", more);
    cluster.apply(slice_yaml("a", "gpu", devices({device, device, device})));
  }

  std::string used_cpu() { return cluster.amount(cluster.node("a").used.sums(), "cpu"); }

  static std::string user(std::string_view name, std::string_view claim, std::string_view spec = "") {
    return concat("---\n{apiVersion: v1, kind: Pod, metadata: {name: ", name,
                  "}, spec: {schedulerName: scoria, ", claiming({claim}),
                  ", containers: [{name: x, resources: {claims: [{name: ", claim,
                  "}]}}, {name: z, resources: {requests: {cpu: 500m}, claims: [{name: ", claim, "}]}}], ",
                  spec, "}}\n");
  }
};

TEST_F(NodeCosts, MappedCpusCountOnTheNodeAndInTheQueue) {
  offer("cpu: {mapping: {deviceMultiplier: 1500m}}");
  EXPECT_EQ(ask("two", exactly("r", "gpu", "count: 2")), "r=a/d0 r=a/d1");
  EXPECT_EQ(used_cpu(), "3");
  EXPECT_EQ(cluster.amount(cluster.queue("default").allocated.sums(), "cpu"), "3");
  EXPECT_THAT(ask("third", exactly("r", "gpu")),
              HasSubstr("with too little cpu for the pod and its devices"));
  cluster.remove_pod("two");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("third"));
}

TEST_F(NodeCosts, AShareCostsByWhatItConsumes) {
  offer("cpu: {mapping: {capacityKey: cores, capacityMultiplier: 500m}}",
        "allowMultipleAllocations: true, capacity: {cores: {value: 8}}");
  EXPECT_EQ(ask("p", exactly("r", "gpu", "capacity: {requests: {cores: 3}}")), "r=a/d0");
  EXPECT_EQ(used_cpu(), "1500m");
}

TEST_F(NodeCosts, OverheadIsForEachPodAndMappedDevicesAreForOne) {
  offer("cpu: {overhead: {perPod: 1, perContainer: 100m}}");
  given(cluster, claim_yaml("c", exactly("r", "gpu")) + user("p", "c") + user("q", "c") + user("r", "c"));
  EXPECT_EQ(used_cpu(), "3400m");
  EXPECT_EQ(cluster.result("r").node, "");

  offer("cpu: {mapping: {deviceMultiplier: 1m}}");
  for (const char* name : {"p", "q"}) cluster.remove_pod(name);
  given(cluster, user("s", "c"));
  EXPECT_EQ(cluster.result("r").node, "a");
  EXPECT_THAT(cluster.result("s").reason, HasSubstr("would share a device that stands for"));
}

TEST_F(NodeCosts, APodLevelRequestMustCoverThem) {
  offer("cpu: {mapping: {deviceMultiplier: 2}}");
  given(cluster, claim_yaml("c", exactly("r", "gpu")) + user("p", "c", "resources: {requests: {cpu: 2}}") +
                     claim_yaml("d", exactly("r", "gpu")) +
                     user("q", "d", "resources: {requests: {cpu: 3}}"));
  EXPECT_THAT(cluster.result("p").reason, HasSubstr("more cpu than its pod-level request leaves"));
  EXPECT_EQ(cluster.result("q").node, "a");
  EXPECT_EQ(used_cpu(), "3");
}

TEST_F(NodeCosts, AnotherSchedulersPodCountsByItsRecord) {
  std::string pod = user("p", "c", on_a);
  pod.replace(pod.find("scoria"), 6, "other");
  given(cluster, pod.insert(pod.rfind('}'), R"(, status: {nodeAllocatableResourceClaimStatuses: [
      {resourceClaimName: c, containers: [x, z], mapping: [{name: cpu, quantity: 1}],
       overhead: [{name: cpu, perPod: 200m, perContainer: 10m}]},
      {resourceClaimName: d, resources: {cpu: 1m}}]})"));
  EXPECT_EQ(used_cpu(), "1721m");
}

TEST_F(NodeCosts, TheMappingsOfTheEarlierReleaseGetItsRecord) {
  cluster.apply(
      slice_yaml("a", "gpu", devices({"nodeAllocatableResourceMappings: {cpu: {allocationMultiplier: 2}}"})));
  const Decision decision = decide(claim_yaml("c", exactly("r", "gpu")) + user("p", "c"));
  EXPECT_EQ(used_cpu(), "2500m");
  EXPECT_THAT(
      to_json(
          next_steps(cluster.simulation().hooks(), decision.binds.at(0)).writes.back().merge_patch.root()),
      HasSubstr(R"("containers":["x","z"],"resources":{"cpu":"2"}})"));
}

TEST_F(NodeCosts, TheBindRecordsThemInThePodsStatus) {
  offer("cpu: {mapping: {deviceMultiplier: 1}, overhead: {perContainer: 100m}}");
  const Decision decision = decide(claim_yaml("c", exactly("r", "gpu", "count: 2")) + user("p", "c"));
  const BindStep step = next_steps(cluster.simulation().hooks(), decision.binds.at(0));
  EXPECT_EQ(
      to_json(step.writes.back().merge_patch.root()),
      R"({"status":{"nodeAllocatableResourceClaimStatuses":[{"resourceClaimName":"c","containers":["x","z"],)"
      R"("mapping":[{"name":"cpu","quantity":"2"}],"overhead":[{"name":"cpu","perPod":"0","perContainer":"200m"}]}]}})");
}

}  // namespace
}  // namespace scoria::host
