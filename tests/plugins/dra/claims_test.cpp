#include "core/engine/placement/shapes.hpp"
#include "plugins/dra/claims_fixture.hpp"

namespace scoria::host {
namespace {

using testing::EndsWith;

std::string template_yaml(std::string_view requests) {
  return resource_yaml("ResourceClaimTemplate", "t", concat("spec: {", asking(requests), "}"));
}

constexpr std::string_view from_template = "resourceClaims: [{name: own, resourceClaimTemplateName: t}]";

/// A claim that holds device d0 of the node's gpu pool.
std::string allocated_yaml(std::string_view name, std::string_view node, std::string_view reserved_for) {
  return resource_yaml(
      "ResourceClaim", name, asking(exactly("r", "gpu")),
      concat("allocation: {devices: {results: [{request: r, driver: gpu, pool: ", node,
             ", device: d0}]}, nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, "
             "operator: In, values: [",
             node, "]}]}]}}, reservedFor: [", reserved_for, "]"));
}

TEST_F(Claims, APodSaysWhatItWaitsForAndKeepsItsShapeUntilItsClaimCanBeServed) {
  const auto reason_after = [&](const std::string& yaml) {
    given(cluster, yaml);
    return cluster.result("p").reason;
  };
  EXPECT_THAT(reason_after(pod_yaml("p", "cpu: 1", "", claiming({"c"}))),
              EndsWith("resource claim c, which does not exist"));
  EXPECT_FALSE(cluster.pod("p").pending_reason->more_nodes_help);
  const std::shared_ptr<Shape> shape = cluster.pod("p").shape;
  EXPECT_THAT(
      reason_after(resource_yaml("ResourceClaim", "c", "", "", "deletionTimestamp: '2026-01-01T00:00:00Z'")),
      EndsWith("which is being deleted"));
  EXPECT_THAT(reason_after(claim_yaml("c", exactly("r", "fpga", "count: 2"))),
              EndsWith("needs the missing device class fpga"));
  EXPECT_EQ(cluster.pod("p").shape, shape);
  EXPECT_EQ(
      reason_after(device_class_yaml("fpga") + slice_yaml("b", "fpga", plain_devices(1))),
      "0 of 2 nodes fit: 1 without devices for its claims, 1 without enough free devices for its claims");
  EXPECT_TRUE(cluster.pod("p").pending_reason->more_nodes_help);
  EXPECT_FALSE(cluster.pod("p").shape->is_volatile);

  given(cluster, slice_yaml("b", "fpga", plain_devices(2)));
  EXPECT_EQ(cluster.result("p").node, "b");
  EXPECT_EQ(to_json(observed_claim(books(), "c")["metadata"]["finalizers"]),
            R"(["resource.kubernetes.io/delete-protection"])");
  EXPECT_EQ(to_json(status_of("c")["reservedFor"]),
            R"([{"resource":"pods","name":"p","uid":"Pod:default:p"}])");
  EXPECT_EQ(
      to_json(status_of("c")["allocation"]["nodeSelector"]),
      R"({"nodeSelectorTerms":[{"matchFields":[{"key":"metadata.name","operator":"In","values":["b"]}]}]})");
}

TEST_F(Claims, ADeviceIsTakenWhileAnyClaimListsIt) {
  cluster.apply(slice_yaml("a", "gpu", plain_devices(2)) + allocated_yaml("old", "a", ""));
  EXPECT_EQ(ask("p", exactly("r", "gpu")), "r=a/d1");
  EXPECT_THAT(ask("q", exactly("r", "gpu")), HasSubstr("1 without enough free devices"));
  cluster.remove(claim_yaml("old", ""));
  cluster.settle();
  EXPECT_EQ(held_by("q"), "r=a/d0");
}

TEST_F(Claims, AChangedClassChangesTheVerdict) {
  cluster.apply(slice_yaml("a", "nic", plain_devices(1)));
  EXPECT_THAT(ask("p", exactly("r", "gpu")), HasSubstr("2 without devices"));
  given(cluster, resource_yaml("DeviceClass", "gpu", ""));
  EXPECT_EQ(held_by("p"), "r=a/d0");
}

TEST_F(Claims, AllNeedsEveryMatchFreeUnlessItIsForAnAdministrator) {
  cluster.apply(slice_yaml("a", "gpu", plain_devices(2)) + slice_yaml("b", "gpu", plain_devices(3)) +
                allocated_yaml("old", "a", ""));
  EXPECT_EQ(ask("watcher", exactly("r", "gpu", "allocationMode: All, adminAccess: true")), "r=a/d0 r=a/d1");
  EXPECT_EQ(status_of("watcher")["allocation"]["devices"]["results"].at(0)["adminAccess"].boolean(), true);
  EXPECT_EQ(ask("p", exactly("r", "gpu", all_of_them)), "r=b/d0 r=b/d1 r=b/d2");
  EXPECT_THAT(ask("q", exactly("r", "nic", all_of_them)),
              HasSubstr("2 with less than 1 deviceclass/nic free"));
  EXPECT_EQ(ask("s", exactly("r", "gpu")), "r=a/d1");
}

TEST_F(Claims, TheSearchBacktracksOverRequestsAndClaims) {
  cluster.apply(slice_yaml("a", "gpu", devices({numa(0), "", numa(1), numa(0), numa(1)})) +
                slice_yaml("a", "nic", devices({numa(2), numa(1)})));
  EXPECT_EQ(ask("p", exactly("g", "gpu", "count: 2") + exactly("m", "nic"),
                "constraints: [{matchAttribute: example.com/numa}]"),
            "g=a/d2 g=a/d4 m=a/d1");
  given(cluster, claim_yaml("any", exactly("r", "gpu")) +
                     claim_yaml("pair", exactly("r", "gpu", "count: 2"),
                                "constraints: [{requests: [r], matchAttribute: example.com/numa}]") +
                     pod_yaml("q", "", "", claiming({"any", "pair"})));
  EXPECT_EQ(held_by("any"), "r=a/d1");
  EXPECT_EQ(held_by("pair"), "r=a/d0 r=a/d3");
}

TEST_F(Claims, AHopelessSearchEndsAndSaysSo) {
  std::vector<std::string> members(15, numa(0));
  members.resize(30, numa(1));
  cluster.apply(slice_yaml("a", "gpu", devices(members)));
  std::string requests;
  for (int i = 0; i < 16; ++i) requests += exactly(concat("r", i), "gpu");
  EXPECT_THAT(ask("p", requests, "constraints: [{matchAttribute: example.com/numa}]"),
              HasSubstr("1 without enough free devices"));
  EXPECT_THAT(ask("q", requests + exactly("s", "gpu", "count: 15")),
              HasSubstr("1 without enough free devices"));
  EXPECT_THAT(ask("s", requests + exactly("s", "gpu", "count: 17")),
              HasSubstr("asks for more than 32 devices"));
}

TEST_F(Claims, TheFirstAvailableOptionBringsItsConfig) {
  cluster.apply(device_class_yaml("gpu", "config: [{opaque: {driver: gpu, parameters: {of: class}}}]") +
                device_class_yaml("nic", "config: [{opaque: {driver: nic, parameters: {}}}]") +
                slice_yaml("a", "gpu", plain_devices(2)));
  EXPECT_EQ(ask("p", first_available("nic", "gpu") + exactly("s", "gpu"), R"(config: [
                {requests: [r/x], opaque: {driver: nic, parameters: {}}},
                {requests: [r], opaque: {driver: gpu, parameters: {note: "a\"b", size: 2}}},
                {opaque: {driver: gpu, parameters: {}}}])"),
            "r/z=a/d0 s=a/d1");
  EXPECT_EQ(
      to_json(status_of("p")["allocation"]["devices"]["config"]),
      R"([{"source":"FromClass","requests":["r/z","s"],"opaque":{"driver":"gpu","parameters":{"of":"class"}}},)"
      R"({"source":"FromClaim","requests":["r"],"opaque":{"driver":"gpu","parameters":{"note":"a\"b","size":2}}},)"
      R"({"source":"FromClaim","opaque":{"driver":"gpu","parameters":{}}}])");
}

TEST_F(Claims, DevicesOnTheNetworkServeOneClaimAndEveryNodeThatReachesThem) {
  const std::string rack =
      R"({"nodeSelectorTerms":[{"matchExpressions":[{"key":"rack","operator":"Exists"}]}]})";
  cluster.apply(
      slice_yaml("far", "gpu", concat("nodeName: null, nodeSelector: ", rack, ", ", plain_devices(1))) +
      slice_yaml("far", "nic", "nodeName: null, allNodes: true, " + plain_devices(1)));
  EXPECT_EQ(ask("p", exactly("r", "gpu")), "r=far/d0");
  EXPECT_EQ(to_json(status_of("p")["allocation"]["nodeSelector"]), rack);
  EXPECT_EQ(ask("q", exactly("r", "nic")), "r=far/d0");
  EXPECT_FALSE(status_of("q")["allocation"]["nodeSelector"]);
  EXPECT_THAT(ask("s", exactly("r", "nic")),
              HasSubstr("1 with less than 1 deviceclass/nic free, 1 without enough free devices"));
}

TEST_F(Claims, AnUnreadableSliceIsReportedAndOffersNothing) {
  cluster.apply(slice_yaml("a", "gpu", plain_devices(1)));
  cluster.apply(slice_yaml("a", "gpu", devices({"capacity: {memory: {value: lots}}"})));
  EXPECT_THAT(ask("p", exactly("r", "gpu")), HasSubstr("2 without devices"));
  EXPECT_THAT(cluster.warnings.at(0).message, HasSubstr("device d0: the value of memory cannot be read"));
}

TEST_F(Claims, AnUnreadableSliceStillOutdatesAnEarlierGeneration) {
  const std::string newer = "pool: {name: a, generation: 2, resourceSliceCount: 1}, ";
  cluster.apply(slice_yaml("a", "gpu", plain_devices(1)) +
                slice_yaml("a", "gpu", newer + devices({"capacity: {memory: {value: lots}}"}), "-new"));
  EXPECT_THAT(ask("p", exactly("r", "gpu")), HasSubstr("2 without devices"));
}

TEST_F(Claims, MembersOfAGangGetDevicesOfTheirOwnOrNone) {
  cluster.apply(slice_yaml("a", "gpu", plain_devices(2)) + slice_yaml("b", "gpu", plain_devices(1)));
  given(cluster, template_yaml(exactly("r", "gpu")) + gang_yaml("big", 4, "", "minMember: 4", from_template) +
                     gang_yaml("g", 3, "", "minMember: 3", from_template));
  EXPECT_THAT(cluster.result("big-0").reason, HasSubstr("gang of 4 has room for"));
  EXPECT_EQ(held_by("big-0-own"), "");
  EXPECT_THAT((std::vector{held_by("g-0-own"), held_by("g-1-own"), held_by("g-2-own")}),
              ElementsAre("r=a/d0", "r=a/d1", "r=b/d0"));
}

TEST_F(Claims, AClaimFromATemplateMustBeThePodsOwn) {
  given(cluster, pod_yaml("p", "", "", from_template));
  EXPECT_THAT(cluster.result("p").reason,
              EndsWith("claim own, which has not been made from its template yet"));
  const auto with_status = [](std::string_view members) {
    std::string yaml = pod_yaml("p", "", "", from_template);
    return yaml.insert(yaml.rfind('}'),
                       concat(", status: {resourceClaimStatuses: [{name: own, ", members, "}]}"));
  };
  given(cluster, claim_yaml("c", "") + with_status("resourceClaimName: c"));
  EXPECT_THAT(cluster.result("p").reason, EndsWith("which was not made for this pod"));
  EXPECT_THAT(Effect(cluster, with_status("")).bound, ElementsAre("p"));
}

TEST_F(Claims, PodsThatShareAClaimFollowItUpToTheLimit) {
  cluster.apply(slice_yaml("a", "gpu", plain_devices(1)) + slice_yaml("b", "gpu", plain_devices(1)));
  given(cluster, claim_yaml("c", exactly("r", "gpu")) +
                     gang_yaml("g", 2, "cpu: 2", "minMember: 2", claiming({"c"})) +
                     pod_yaml("late", "cpu: 1", "", claiming({"c"})));
  EXPECT_EQ(held_by("c"), "r=a/d0");
  EXPECT_EQ(status_of("c")["reservedFor"].size(), 2);
  EXPECT_THAT(cluster.result("late").reason, HasSubstr("1 out of reach of a claim's allocated devices"));
  cluster.remove_pod("late");

  EXPECT_EQ(Effect(cluster, pods_yaml("p", 255, "", "", claiming({"c"}))).bound.size(), 254);
  EXPECT_THAT(cluster.result("p-254").reason, HasSubstr("is reserved for as many pods as it can be"));
}

TEST_F(Claims, AnAllocationThatNobodyElseUsesMovesOnlyIfItMust) {
  const std::string own = "{resource: pods, name: q, uid: 'Pod:default:q'}";
  cluster.apply(slice_yaml("a", "gpu", plain_devices(1)) + slice_yaml("b", "gpu", plain_devices(1)));
  given(cluster, allocated_yaml("c", "b", "") + pod_yaml("p", "", "", claiming({"c"})));
  EXPECT_EQ(cluster.result("p").node, "b");

  given(cluster, allocated_yaml("d", "gone", own + ", {resource: pods, name: other, uid: other}") +
                     pod_yaml("q", "", "", claiming({"d"})));
  EXPECT_THAT(cluster.result("q").reason, HasSubstr("2 out of reach"));
  given(cluster, allocated_yaml("d", "gone", own));
  EXPECT_EQ(held_by("d"), "r=a/d0");
  EXPECT_EQ(status_of("d")["reservedFor"].size(), 1);
}

TEST_F(Claims, ABegunAllocationStandsUntilItsBindFails) {
  const Decision first =
      decide(slice_yaml("a", "gpu", plain_devices(1)) + claim_yaml("p", exactly("r", "gpu")) +
             pod_yaml("p", "", "", claiming({"p"})));
  cluster.answers_binds = true;
  cluster.apply(pod_yaml("p", "", "labels: {changed: 'yes'}", claiming({"p"})));
  EXPECT_THAT(ask("q", exactly("r", "gpu")), HasSubstr("1 without enough free devices"));
  cluster.simulation().apply(BindFailed{first.binds.at(0).pod.uid, "refused"});
  cluster.settle();
  EXPECT_EQ(held_by("q"), "r=a/d0");
}

TEST_F(Claims, AGangThatLosesADeviceTakesAllItsWritesBack) {
  const Decision decision =
      decide(slice_yaml("a", "gpu", plain_devices(1)) + slice_yaml("b", "gpu", plain_devices(1)) +
             template_yaml(exactly("r", "gpu")) + gang_yaml("g", 2, "", "minMember: 2", from_template));
  cluster.apply(allocated_yaml("rival", "b", ""));
  cluster.simulation().answer(decision);
  EXPECT_THAT(cluster.result("g-1").reason, HasSubstr("default/g-1-own has lost a device to another claim"));
  EXPECT_EQ(to_json(observed_claim(books(), "g-0-own")["metadata"]["finalizers"]), "[]");
  EXPECT_EQ(to_json(status_of("g-0-own")), "{}");
}

TEST_F(Claims, APreemptorKeepsItsDeviceWhileItWaitsAndNobodyIsEvictedInVain) {
  cluster.answers_evictions = false;
  given(cluster, slice_yaml("a", "gpu", plain_devices(2)) + claim_yaml("low", exactly("r", "gpu")) +
                     pod_yaml("low", "cpu: 4", "", claiming({"low"})));
  const auto urgent = [&](std::string_view name, std::string_view count) {
    return Effect(cluster, claim_yaml(name, exactly("r", "gpu", count)) +
                               pod_yaml(name, "cpu: 1", "", "priority: 9, " + claiming({name})));
  };
  EXPECT_THAT(urgent("greedy", "count: 3").evicted, IsEmpty());
  cluster.remove_pod("greedy");
  EXPECT_THAT(urgent("p", "count: 1").evicted, ElementsAre("low"));
  EXPECT_THAT(ask("q", exactly("r", "gpu")), HasSubstr("1 without enough free devices"));

  cluster.remove_pod("low");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("p", "q"));
  EXPECT_EQ(held_by("low"), "");
  EXPECT_EQ((std::set{held_by("p"), held_by("q")}), (std::set<std::string>{"r=a/d0", "r=a/d1"}));
}

/// Queues x and z below dept, which may hold three gpus.
class ClassQuota : public Claims {
 protected:
  ClassQuota() {
    cluster.apply(queue_yaml("dept", "capability: {deviceclass/gpu: 3, deviceclass/nic: 1}") +
                  queue_yaml("x", "parent: dept, capability: {deviceclass/gpu: 2}") +
                  queue_yaml("z", "parent: dept") + slice_yaml("a", "gpu", plain_devices(8)) +
                  slice_yaml("a", "nic", plain_devices(1)));
    metadata = in_queue("x");
  }
};

TEST_F(ClassQuota, HoldsOverTheTreeAndCountsASharedClaimOnce) {
  EXPECT_EQ(ask("p", exactly("r", "gpu", "count: 2")), "r=a/d0 r=a/d1");
  EXPECT_THAT(Effect(cluster, pod_yaml("p2", "", in_queue("x"), claiming({"p"})) +
                                  pod_yaml("p3", "", in_queue("z"), claiming({"p"})))
                  .bound,
              testing::UnorderedElementsAre("p2", "p3"));
  EXPECT_EQ(ask("q", exactly("r", "gpu")), "queue x: deviceclass/gpu needs 1, has 0 left of capability 2");
  EXPECT_EQ(ask("watcher", exactly("r", "gpu", "adminAccess: true")), "r=a/d0");
  cluster.remove_pod("q");
  metadata = in_queue("z");
  EXPECT_EQ(ask("s", exactly("r", "gpu", "count: 2")),
            "queue dept: deviceclass/gpu needs 2, has 1 left of capability 3");
  for (const std::string_view user : {"p", "p2"}) cluster.remove_pod(user);
  EXPECT_THAT(Effect(cluster).bound, IsEmpty());
  cluster.remove_pod("p3");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("s"));
}

TEST_F(ClassQuota, CountsWhatIsReallyAllocated) {
  EXPECT_THAT(ask("all", exactly("r", "gpu", all_of_them)),
              HasSubstr("1 on which it would exceed its queue's capability of deviceclass/gpu"));
  cluster.remove_pod("all");
  EXPECT_EQ(ask("p", first_available("gpu, count: 2", "nic")), "r/x=a/d0 r/x=a/d1");
  EXPECT_EQ(ask("q", first_available("gpu", "nic")), "r/z=a/d0");
}

TEST_F(ClassQuota, ZeroMeansNone) {
  cluster.apply(queue_yaml("x", "parent: dept, capability: {deviceclass/nic: 0}"));
  EXPECT_EQ(ask("p", exactly("r", "nic")), "queue x: deviceclass/nic needs 1, has 0 left of capability 0");
  EXPECT_EQ(ask("q", first_available("nic", "gpu")), "r/z=a/d0");
  EXPECT_THAT(Effect(cluster, queue_yaml("x", "parent: dept")).bound, ElementsAre("p"));
}

TEST_F(ClassQuota, CountsAGangsMembersTogether) {
  given(cluster,
        template_yaml(exactly("r", "gpu")) + gang_yaml("g", 3, "", "minMember: 3, queue: x", from_template));
  EXPECT_EQ(cluster.result("g-0").reason,
            "gang of 3 has room for 2: queue x: deviceclass/gpu needs 3, has 2 left of capability 2");
}

TEST_F(ClassQuota, CountsAClaimThatAPodJoinsAndStaysWhenARunningGroupNamesAnotherQueue) {
  given(cluster, claim_yaml("c", exactly("r", "gpu", "count: 3")) +
                     gang_yaml("g", 1, "", "minMember: 1", claiming({"c"})));
  given(cluster, pod_yaml("joiner", "", in_queue("x"), claiming({"c"})));
  EXPECT_EQ(cluster.result("joiner").reason, "queue x: deviceclass/gpu needs 3, has 2 left of capability 2");
  cluster.apply(group_yaml("g", "minMember: 1, queue: z"));
  EXPECT_EQ(ask("p", exactly("r", "gpu")), "r=a/d3");
}

TEST_F(Claims, SimulateMakesClaimsForAWorkloadsPodsAndNamesTheLineOfAFault) {
  given(cluster,
        slice_yaml("a", "gpu", plain_devices(2)) + template_yaml(exactly("r", "gpu")) +
            claim_yaml("web-0-own", "") +
            concat("---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, "
                   "template: {spec: {schedulerName: scoria, containers: [{name: c}], ",
                   from_template, "}}}}"));
  EXPECT_EQ(held_by("web-0-own-2"), "r=a/d0");
  EXPECT_EQ(held_by("web-1-own"), "r=a/d1");
  EXPECT_THAT([&] { cluster.apply(template_yaml("") + pod_yaml("p", "cpu: lots", "", from_template)); },
              testing::ThrowsMessage<std::exception>(HasSubstr("test.yaml:4")));
}

}  // namespace
}  // namespace scoria::host
