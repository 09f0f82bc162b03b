// Device classes in the queues' sums, and evictions that free devices.
#include "core/hooks/bind_steps.hpp"
#include "plugins/dra/claims_fixture.hpp"

namespace scoria::host {
namespace {

class DeviceShares : public Claims {
 protected:
  DeviceShares() { cluster.apply(slice_yaml("a", "gpu", plain_devices(4))); }

  /// Pods name-0, name-1 and so on, each with a claim of its own.
  static std::string claimants(std::string_view name, int pods, std::string_view metadata = "",
                               std::string_view spec = "", const std::string& request = exactly("r", "gpu")) {
    std::string yaml;
    for (int i = 0; i < pods; ++i) {
      const std::string own = concat(name, "-", i);
      yaml += claim_yaml(own, request) + pod_yaml(own, "", metadata, concat(claiming({own}), ", ", spec));
    }
    return yaml;
  }

  std::string allocated(std::string_view queue) {
    return cluster.amount(cluster.queue(queue).allocated.sums(), "deviceclass/gpu");
  }
  std::string total(std::string_view resource) { return cluster.amount(books().total.sums(), resource); }
};

TEST_F(DeviceShares, TheTotalCountsWhatCanBeUsedAtOnce) {
  const std::string half = "consumesCounters: [{counterSet: card, counters: {memory: {value: 1}}}]";
  const std::string whole = "consumesCounters: [{counterSet: card, counters: {memory: {value: 2}}}]";
  given(cluster, slice_yaml("b", "gpu",
                            "sharedCounters: [{name: card, counters: {memory: {value: 2}}}], " +
                                devices({whole, half, half})) +
                     slice_yaml("net", "nic", "nodeName: '', allNodes: true, " + plain_devices(3)));
  EXPECT_EQ(total("deviceclass/gpu"), "6");
  EXPECT_EQ(total("deviceclass/nic"), "3");
  EXPECT_EQ(cluster.amount(cluster.node("b").object.allocatable, "deviceclass/nic"), "3");
  given(cluster, node_yaml("a", "cpu: 4", "", "unschedulable: true"));
  EXPECT_EQ(total("deviceclass/gpu"), "2");
}

TEST_F(DeviceShares, AdmissionCountsThem) {
  given(cluster,
        group_yaml("first", "minMember: 1, minResources: {deviceclass/gpu: 3}") +
            group_yaml("second", "minMember: 1, minResources: {deviceclass.resource.kubernetes.io/gpu: 2}"));
  EXPECT_TRUE(cluster.job("first").admitted);
  EXPECT_FALSE(cluster.job("second").admitted);
}

TEST_F(DeviceShares, AGuaranteeIsKeptFree) {
  cluster.apply(queue_yaml("owner", "guarantee: {resource: {deviceclass/gpu: 3}}"));
  EXPECT_EQ(Effect(cluster, claimants("p", 2)).bound.size(), 1U);
  // Neither a count that depends on the node nor a claim that two pods name gets round it.
  EXPECT_THAT(ask("either", first_available("nic", "gpu")), HasSubstr("after other queues' guarantees"));
  EXPECT_THAT(
      Effect(cluster, claim_yaml("c", exactly("r", "gpu")) + pods_yaml("q", 2, "", "", claiming({"c"})))
          .bound,
      IsEmpty());
  EXPECT_EQ(Effect(cluster, claimants("own", 3, in_queue("owner"))).bound.size(), 3U);
}

TEST_F(DeviceShares, ASharedClaimIsChargedOnceForAsLongAsItHasAPod) {
  given(cluster, claim_yaml("c", exactly("r", "gpu", "count: 4")) +
                     gang_yaml("g", 3, "", "minMember: 3", claiming({"c"})));
  for (const char* name : {"g-0", "g-2", "g-1"}) {
    EXPECT_EQ(allocated("default"), "4") << name;
    cluster.remove_pod(name);
    cluster.settle();
  }
  EXPECT_EQ(allocated("default"), "0");
}

TEST_F(DeviceShares, WhatIsDeservedIsReclaimed) {
  cluster.apply(queue_yaml("x", "deserved: {deviceclass/gpu: 2}") +
                queue_yaml("z", "deserved: {deviceclass/gpu: 2}"));
  given(cluster, claimants("borrower", 4, in_queue("x")));
  const Effect effect(cluster, claimants("owner", 3, in_queue("z")));
  EXPECT_EQ(effect.evicted.size(), 2U);
  EXPECT_EQ(effect.bound.size(), 2U);
  EXPECT_EQ(allocated("x"), "2");
  EXPECT_EQ(allocated("z"), "2");
}

TEST_F(DeviceShares, PreemptionTakesThePodThatHasTheWantedDevice) {
  cluster.apply(slice_yaml("a", "gpu", devices({numa(0), numa(1), numa(0), numa(0)})));
  given(cluster, claimants("low", 4));
  const Effect effect(
      cluster, claimants("high", 1, "", "priority: 9",
                         exactly("r", "gpu", selecting("device.attributes['example.com'].numa == 1"))));
  EXPECT_THAT(effect.evicted, ElementsAre("low-1"));
  EXPECT_EQ(held_by("high-0"), "r=a/d1");
}

TEST_F(DeviceShares, AClaimIsFreedOnlyWithAllItsPods) {
  given(cluster, claim_yaml("c", exactly("r", "gpu", "count: 4")) + pod_yaml("low", "", "", claiming({"c"})) +
                     pod_yaml("middle", "", "", "priority: 5, " + claiming({"c"})));
  EXPECT_THAT(Effect(cluster, claimants("weak", 1, "", "priority: 3")).evicted, IsEmpty());
  const Effect effect(cluster, claimants("strong", 1, "", "priority: 9"));
  EXPECT_THAT(effect.evicted, ElementsAre("low", "middle"));
  EXPECT_THAT(effect.bound, testing::Contains("strong-0"));
}

TEST_F(DeviceShares, AShareOfADeviceIsHeldForTheNominee) {
  const auto share = [](int size) {
    return exactly("r", "gpu", concat("capacity: {requests: {memory: ", size, "}}"));
  };
  cluster.apply(
      slice_yaml("a", "gpu", devices({"allowMultipleAllocations: true, capacity: {memory: {value: 10}}"})));
  given(cluster, claimants("low", 2, "", "", share(4)));
  cluster.answers_evictions = false;
  EXPECT_EQ(Effect(cluster, claimants("high", 1, "", "priority: 9", share(6))).evicted.size(), 1U);
  EXPECT_THAT(Effect(cluster, claimants("late", 1, "", "", share(2))).bound, IsEmpty());
}

TEST_F(DeviceShares, ANomineeWaitsForTheControllerToClearTheClaim) {
  given(cluster, claimants("low", 4));
  cluster.answers_evictions = false;
  const std::string victim = Effect(cluster, claimants("high", 1, "", "priority: 9")).evicted.at(0);
  cluster.simulation().engine().apply(PodGone{cluster.pod(victim).object.meta.uid});
  cluster.advance(10'000);
  EXPECT_THAT(cluster.settle(), IsEmpty());
  EXPECT_EQ(cluster.pod("high-0").state(), PodState::Held);
  EXPECT_THAT(Effect(cluster, claim_yaml(victim, exactly("r", "gpu"))).bound, ElementsAre("high-0"));
}

TEST_F(DeviceShares, ADeviceThatLeavesItsSliceHidesNoOther) {
  given(cluster, claimants("p", 1));
  cluster.apply(slice_yaml("a", "gpu", "devices: [{name: d1}]"));
  EXPECT_EQ(ask("q", exactly("r", "gpu")), "r=a/d1");
  EXPECT_EQ(allocated("default"), "2");
  cluster.remove_pod("p-0");
  cluster.settle();
  EXPECT_EQ(total("deviceclass/gpu"), "1");
}

TEST_F(DeviceShares, AHeldDeviceThatLeavesItsClassHidesNoOther) {
  const auto with = [](int first) { return slice_yaml("a", "gpu", devices({numa(first), numa(0)})); };
  given(cluster,
        resource_yaml("DeviceClass", "gpu", selecting("device.attributes['example.com'].numa == 0")) +
            with(0) + claimants("p", 1));
  cluster.apply(with(1));
  EXPECT_EQ(ask("q", exactly("r", "gpu")), "r=a/d1");
}

TEST_F(DeviceShares, TheChargeOfASharedClaimOutlastsPodsThatLeaveTogether) {
  given(cluster,
        claim_yaml("c", exactly("r", "gpu", "count: 4")) + pods_yaml("p", 4, "", "", claiming({"c"})));
  std::vector<std::string> names = {"p-0", "p-1", "p-2", "p-3"};
  std::ranges::sort(names.begin() + 1, names.end(), {},
                    [&](const std::string& name) { return cluster.pod(name).object.meta.uid; });
  for (size_t i = 0; i < 3; ++i) cluster.remove_pod(names[i]);
  cluster.settle();
  EXPECT_EQ(allocated("default"), "4");
}

TEST_F(DeviceShares, BorrowedCpuForfeitsNoDevice) {
  cluster.apply(slice_yaml("a", "gpu", devices({numa(0), numa(1)})) +
                queue_yaml("x", "deserved: {deviceclass/gpu: 1, cpu: 1}") +
                queue_yaml("z", "deserved: {deviceclass/gpu: 1, cpu: 1}"));
  given(cluster,
        claim_yaml("c", exactly("r", "gpu")) + pod_yaml("p", "cpu: 2", in_queue("x"), claiming({"c"})));
  const std::string first = exactly("r", "gpu", selecting("device.attributes['example.com'].numa == 0"));
  EXPECT_THAT(
      Effect(cluster, claim_yaml("d", first) + pod_yaml("q", "cpu: 1", in_queue("z"), claiming({"d"})))
          .evicted,
      IsEmpty());
}

TEST_F(DeviceShares, AShareHoldsUnderEitherNameAndForAnyKindOfClaim) {
  const std::string queue = in_queue("z");
  for (const auto& [deserved, pods] : std::initializer_list<std::pair<std::string, std::string>>{
           {"deviceclass/gpu", pod_yaml("p", "nvidia.com/gpu: 1", queue)},
           {"nvidia.com/gpu", claimants("p", 1, queue)},
           {"deviceclass/gpu", claimants("p", 1, queue, "", first_available("nic", "gpu"))},
           {"deviceclass/gpu",
            claim_yaml("c", exactly("r", "gpu")) + pods_yaml("p", 2, "", queue, claiming({"c"}))}}) {
    TestCluster own(config_with({"capacity", "dra"}));
    given(own, node_yaml("a", "cpu: 4") + device_class_yaml("gpu", "extendedResourceName: nvidia.com/gpu") +
                   device_class_yaml("nic") + slice_yaml("a", "gpu", plain_devices(2)) +
                   queue_yaml("z", concat("deserved: {", deserved, ": 1}")) + claimants("borrower", 2));
    const Effect effect(own, pods);
    EXPECT_EQ(effect.evicted.size(), 1U) << pods;
    EXPECT_FALSE(effect.bound.empty()) << pods;
  }
}

TEST_F(DeviceShares, AVictimsReplacementDoesNotJoinItsClaim) {
  given(cluster, claim_yaml("c", exactly("r", "gpu", "count: 4")) + pod_yaml("low", "", "", claiming({"c"})));
  cluster.answers_evictions = false;
  EXPECT_THAT(Effect(cluster, claimants("high", 1, "", "priority: 9")).evicted, ElementsAre("low"));
  EXPECT_THAT(Effect(cluster, pod_yaml("again", "", "", claiming({"c"}))).bound, IsEmpty());
  cluster.remove_pod("low");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("high-0"));
}

TEST_F(DeviceShares, ThePodAfterOneThatHasEndedWaitsForItsDeviceAndEvictsNobody) {
  std::string claim =
      holding_yaml("own", "pool: a, device: d0", "reservedFor: [{resource: pods, name: ended, uid: u}]");
  claim.insert(claim.find("name: own"),
               "ownerReferences: [{kind: Pod, name: ended, uid: u, controller: true}], ");
  given(cluster, claim + pod_yaml("ended", "", "uid: u", "nodeName: a, priority: 9, " + claiming({"own"})) +
                     claimants("low", 3));
  cluster.simulation().engine().apply(PodGone{"u"});
  const Decision decision = decide(claimants("next", 1, "", "priority: 9"));
  EXPECT_THAT(decision.evictions, IsEmpty());
  const auto step = [&] { return next_steps(cluster.simulation().hooks(), decision.binds.at(0)); };
  EXPECT_EQ(step().awaited, "a device of a pod that has ended");
  EXPECT_THAT(step().writes, testing::SizeIs(0));
  // A controller that never clears the claim must not keep the pod from other nodes.
  cluster.advance(30'000);
  EXPECT_THAT(step().status.message, HasSubstr("has lost a device"));
  cluster.apply(claim_yaml("own", exactly("r", "gpu")));
  EXPECT_THAT(step().writes, testing::SizeIs(1));
}

TEST(DevicePacking, SmallClaimsLeaveANodeWhole) {
  TestCluster cluster("extends = 'default'");
  cluster.apply(device_class_yaml("gpu"));
  for (const char* node : {"a", "b"})
    cluster.apply(node_yaml(node, "cpu: 8") + slice_yaml(node, "gpu", plain_devices(4)));
  for (const char* name : {"p", "q", "r"})
    given(cluster, claim_yaml(name, exactly("r", "gpu")) + pod_yaml(name, "", "", claiming({name})));
  given(cluster, claim_yaml("whole", exactly("r", "gpu", "count: 4")) +
                     pod_yaml("whole", "", "", claiming({"whole"})));
  EXPECT_NE(cluster.result("whole").node, "");
}

}  // namespace
}  // namespace scoria::host
