// The node that serves earlier options of firstAvailable wins.
#include "plugins/dra/claims_fixture.hpp"

namespace scoria::host {
namespace {

/// Option i selects the devices of NUMA node i.
std::string ranked(int options, std::string_view name = "r") {
  std::string list;
  for (int i = 0; i < options; ++i) {
    list += concat("{name: o", i, ", deviceClassName: gpu, ",
                   selecting(concat("device.attributes['example.com'].numa == ", i)), "}, ");
  }
  return concat("{name: ", name, ", firstAvailable: [", list, "]}, ");
}

using Preferences = Claims;

TEST_F(Preferences, EachOptionBeatsTheNextOnAnotherNode) {
  for (int i = 0; i < 7; ++i) {
    const std::string name = concat("p", i);
    cluster.apply(slice_yaml("a", "gpu", devices({numa(i + 1)})) +
                  slice_yaml("b", "gpu", devices({numa(i)})));
    EXPECT_EQ(ask(name, ranked(8)), concat("r/o", i, "=b/d0"));
    cluster.remove_pod(name);
    cluster.remove(claim_yaml(name, ""));
  }
}

TEST_F(Preferences, TheRequestsOfAPodAddUp) {
  cluster.apply(slice_yaml("a", "gpu", devices({numa(0), numa(3)})) +
                slice_yaml("b", "gpu", devices({numa(1), numa(1)})));
  EXPECT_EQ(ask("p", ranked(4) + ranked(4, "s")), "r/o1=b/d0 s/o1=b/d1");
}

TEST_F(Preferences, TheyHoldForAClaimThatComesAfterItsPodAndForOneThatMoves) {
  given(cluster, slice_yaml("a", "gpu", devices({numa(1)})) +
                     slice_yaml("b", "gpu", devices({numa(0), numa(0)})) +
                     pod_yaml("p", "", "", claiming({"p"})));
  given(cluster, claim_yaml("p", ranked(2)));
  EXPECT_EQ(held_by("p"), "r/o0=b/d0");
  given(cluster,
        resource_yaml("ResourceClaim", "q", asking(ranked(2)),
                      "allocation: {nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: gone, "
                      "operator: Exists}]}]}}") +
            pod_yaml("q", "", "", claiming({"q"})));
  EXPECT_EQ(held_by("q"), "r/o0=b/d1");
}

TEST(PreferencesAndPacking, AnEarlierOptionOutweighsAFullerNode) {
  for (const int better : {0, 2, -1}) {
    TestCluster cluster(config_with({"dra", "packing"}));
    // Packing prefers b, as the last round shows, in which both nodes serve the first option.
    given(cluster, node_yaml("a", "cpu: 8, nvidia.com/gpu: 8") + node_yaml("b", "cpu: 8") +
                       device_class_yaml("gpu") +
                       slice_yaml("a", "gpu", devices({numa(std::max(better, 0))})) +
                       slice_yaml("b", "gpu", devices({numa(better + 1)})) +
                       pod_yaml("running", "cpu: 6", "", "nodeName: b") + claim_yaml("p", ranked(8)) +
                       pod_yaml("p", "cpu: 2", "", claiming({"p"})));
    EXPECT_EQ(cluster.result("p").node, better < 0 ? "b" : "a") << better;
  }
}

}  // namespace
}  // namespace scoria::host
