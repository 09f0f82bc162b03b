// When a pool may be used, and from which nodes.
#include "plugins/dra/claims_fixture.hpp"

namespace scoria::host {
namespace {

using Pools = Claims;

TEST_F(Pools, OnlyTheNewestGenerationCountsAndOnlyOnceItIsWhole) {
  cluster.apply(slice_yaml("a", "gpu", plain_devices(4)) +
                slice_yaml("a", "gpu", in_pool("a", 2, 2) + plain_devices(1), "-1"));
  EXPECT_THAT(ask("p", exactly("r", "gpu")), HasSubstr("1 with a pool of devices that is being updated"));
  EXPECT_THAT(ask("q", exactly("r", "gpu", "allocationMode: All, adminAccess: true")),
              HasSubstr("being updated"));
  given(cluster, slice_yaml("a", "gpu", in_pool("a", 2, 2) + plain_devices(1), "-2"));
  EXPECT_THAT(ask("like-p", exactly("r", "gpu")), HasSubstr("1 with a pool that lists a device twice"));
  cluster.remove_pod("like-p");
  EXPECT_THAT(cluster.result("q").reason, HasSubstr("1 with a pool that lists a device twice"));
  given(cluster, slice_yaml("a", "gpu", in_pool("a", 2, 2) + "devices: [{name: e}]", "-2"));
  EXPECT_EQ(held_by("p"), "r=a/d0");
  EXPECT_EQ(held_by("q"), "r=a/d0 r=a/e");
  EXPECT_THAT(ask("s", exactly("r", "gpu", "count: 2")), HasSubstr("1 without enough"));
}

TEST_F(Pools, AFlawedPoolLeavesTheOthersToExactCountsButNotToAll) {
  cluster.apply(slice_yaml("a", "gpu", in_pool("bad", 1) + "devices: [{name: e}, {name: e}]", "-bad") +
                slice_yaml("a", "gpu", in_pool("good", 1) + plain_devices(1)));
  EXPECT_THAT(ask("p", exactly("r", "gpu", all_of_them)),
              HasSubstr("1 with a pool that lists a device twice"));
  EXPECT_THAT(ask("q", exactly("r", "nic")), HasSubstr("2 without devices"));
  EXPECT_EQ(ask("s", exactly("r", "gpu")), "r=good/d0");
}

TEST_F(Pools, SlicesOnOtherNodesMakeAPoolWholeAndOutdateIt) {
  cluster.apply(slice_yaml("a", "gpu", in_pool("rack", 2) + plain_devices(3)));
  EXPECT_THAT(ask("p", exactly("r", "gpu", "count: 2")), HasSubstr("being updated"));
  given(cluster, slice_yaml("b", "gpu", in_pool("rack", 2) + "devices: [{name: e}]"));
  EXPECT_EQ(held_by("p"), "r=rack/d0 r=rack/d1");
  cluster.apply(slice_yaml("b", "gpu", in_pool("rack", 1, 2) + "devices: [{name: e}]"));
  EXPECT_EQ(ask("q", exactly("r", "gpu", all_of_them)), "r=rack/e");
  EXPECT_THAT(ask("s", exactly("r", "gpu")), HasSubstr("2 with less than 1 deviceclass/gpu free"));
}

TEST_F(Pools, EachDeviceMayNameItsOwnNodes) {
  const std::string rack =
      R"({"nodeSelectorTerms":[{"matchExpressions":[{"key":"rack","operator":"Exists"}]}]})";
  cluster.apply(slice_yaml("far", "gpu",
                           "nodeName: null, perDeviceNodeSelection: true, " +
                               devices({"nodeName: b", "nodeSelector: " + rack, "allNodes: true"})));
  EXPECT_THAT(ask("three", exactly("r", "gpu", "count: 3")),
              HasSubstr("2 with less than 3 deviceclass/gpu free"));
  EXPECT_EQ(ask("p", exactly("r", "gpu", "count: 2, adminAccess: true")), "r=far/d1 r=far/d2");
  EXPECT_EQ(to_json(status_of("p")["allocation"]["nodeSelector"]), rack);
  given(cluster, node_yaml("b", "cpu: 4", "labels: {rack: r2}"));
  EXPECT_EQ(cluster.result("three").node, "b");
  EXPECT_THAT(to_json(status_of("three")["allocation"]["nodeSelector"]), HasSubstr(R"("values":["b"])"));
}

}  // namespace
}  // namespace scoria::host
