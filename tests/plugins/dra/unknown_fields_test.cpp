// A field of a later release makes the pod wait, and its reason names the field.
#include "plugins/dra/claims_fixture.hpp"

namespace scoria::host {
namespace {

using UnknownFields = Claims;

TEST_F(UnknownFields, OfASliceOrADeviceKeepItsDevicesFromBeingAllocated) {
  const std::string sets = "sharedCounters: [{name: s, counters: {m: {value: 2}}}], ";
  const std::string draw = "consumesCounters: [{counterSet: s, counters: {m: {value: 1}}";
  int serial = 0;
  for (const auto& [spec, field] : std::initializer_list<std::pair<std::string, std::string_view>>{
           {"skipNodeOperations: [Prepare], " + plain_devices(1), "skipNodeOperations"},
           {"nodeName: null, zone: z, " + plain_devices(1), "zone"},
           {"pool: {name: a, resourceSliceCount: 1, lease: x}, " + plain_devices(1), "lease"},
           {devices({"nodeAllocatableResources: {cpu: {burstable: true}}"}), "burstable"},
           {devices({"attributes: {lanes: {ints: [1, 2]}}"}), "ints"},
           {devices({"capacity: {m: {value: 1, requestPolicy: {burst: 2}}}"}), "burst"},
           {devices({"taints: [{key: k, effect: None, until: x}]"}), "until"},
           {concat(sets, devices({draw + "}]", draw + ", compatibilityGroups: [g]}]"})),
            "compatibilityGroups"},
           {"sharedCounters: [{name: s, counters: {m: {from: x}}}], " + devices({draw + "}]"}), "from"},
       }) {
    cluster.apply(slice_yaml("a", "gpu", spec));
    EXPECT_THAT(ask(concat("p", ++serial), exactly("r", "gpu")),
                HasSubstr(concat("whose devices have the unsupported field ", field)));
  }
}

TEST_F(UnknownFields, SpareTheOtherDevicesAndPassWhenTheyAreEmpty) {
  cluster.apply(slice_yaml("a", "gpu", devices({"later: true", "later: null, list: []"})));
  EXPECT_EQ(ask("p", exactly("r", "gpu", "later: null")), "r=a/d1");
}

TEST_F(UnknownFields, OfARequestOrAConstraintRuleOutEveryNode) {
  cluster.apply(slice_yaml("a", "gpu", plain_devices(1)));
  int serial = 0;
  for (const auto& [request, field] : std::initializer_list<std::pair<std::string, std::string_view>>{
           {exactly("r", "gpu", "derivedAttributes: [{name: a/b, expression: '1'}]"), "derivedAttributes"},
           {first_available("gpu", "gpu, weight: 2"), "weight"},
           {"{name: r, someOf: [{deviceClassName: gpu}]}", "someOf"},
           {exactly("r", "gpu", "selectors: [{wasm: x}]"), "wasm"},
           {exactly("r", "gpu", "tolerations: [{operator: Exists, when: x}]"), "when"},
           {exactly("r", "gpu", "capacity: {limits: {m: 1}}"), "limits"},
       }) {
    EXPECT_THAT(ask(concat("p", ++serial), request),
                HasSubstr(concat("which has the unsupported field ", field)));
  }
  EXPECT_THAT(ask("q", exactly("r", "gpu"), "constraints: [{nearAttribute: a/b}]"),
              HasSubstr("which has the unsupported field nearAttribute"));
  EXPECT_THAT(ask("s", exactly("r", "gpu"), "constraints: [{}]"), HasSubstr("needs one of matchAttribute"));
  EXPECT_THAT(ask("t", "{name: r, deviceClassName: gpu}"), HasSubstr("no deviceClassName in exactly"));
}

TEST_F(UnknownFields, OfAnAllocatedDeviceKeepFurtherPodsFromItsClaim) {
  given(cluster, slice_yaml("a", "gpu", devices({"", "nodeAllocatableResources: {cpu: {burstable: true}}"})) +
                     holding_yaml("c", "pool: a, device: d0, skipNodeOperations: [Prepare]") +
                     holding_yaml("d", "pool: a, device: d1") + pod_yaml("p", "", "", claiming({"c"})) +
                     pod_yaml("q", "", "", claiming({"d"})));
  EXPECT_THAT(cluster.result("p").reason,
              HasSubstr("a device with the unsupported field skipNodeOperations"));
  EXPECT_THAT(cluster.result("q").reason, HasSubstr("the unsupported field burstable"));
}

}  // namespace
}  // namespace scoria::host
