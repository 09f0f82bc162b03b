// Which pods with claims share a shape whose answers are cached, and what keeps those answers right.
#include "core/engine/manifests.hpp"
#include "core/engine/placement/shapes.hpp"
#include "plugins/dra/manifests.hpp"
#include "plugins/rules/cures.hpp"

namespace scoria::host {
namespace {

/// Nodes a and b, each with two gpus.
class Backlog : public testing::Test {
 protected:
  Backlog() {
    given(cluster, node_yaml("a", "cpu: 4") + node_yaml("b", "cpu: 4") + device_class_yaml("gpu") +
                       device_class_yaml("nic") + slice_yaml("a", "gpu", plain_devices(2)) +
                       slice_yaml("b", "gpu", plain_devices(2)));
  }

  static std::string gpus(int count, std::string_view name = "r") {
    return exactly(name, "gpu", concat("count: ", count));
  }

  /// A pod and its claim, which have one name.
  static std::string claimant(std::string_view name, std::string_view requests, std::string_view more = "") {
    return claim_yaml(name, requests, more) + pod_yaml(name, "", "", claiming({name}));
  }

  /// A claim that holds device d0 of the pool, which no node but the pool's namesake reaches.
  static std::string holder(std::string_view name, std::string_view pool) {
    return resource_yaml("ResourceClaim", name, asking(gpus(1)),
                         concat("allocation: {devices: {results: [{request: r, driver: gpu, pool: ", pool,
                                ", device: d0}]}, nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: "
                                "metadata.name, operator: In, values: [",
                                pool, "]}]}]}}, reservedFor: [{resource: pods, name: x, uid: x}]"));
  }

  std::shared_ptr<Shape> shape_of(std::string_view pod) { return cluster.pod(pod).shape; }
  bool is_cached(std::string_view pod) { return !shape_of(pod)->is_volatile; }
  std::string node_of(std::string_view pod) { return cluster.result(pod).node; }

  int turns_to_settle(const std::string& yaml) {
    cluster.apply(yaml);
    int turns = 0;
    for (; const std::optional<Decision> decision = cluster.simulation().step(); ++turns)
      cluster.simulation().answer(*decision);
    return turns;
  }

  TestCluster cluster{config_with({"capacity", "dra"})};
};

TEST_F(Backlog, PodsThatAskAlikeShareAShapeAndWaitAsOne) {
  constexpr int waiting = 40;
  for (int i = 0; i < waiting; ++i) cluster.apply(claimant(concat("w", i), gpus(3, concat("r", i))));
  given(cluster, claimant("other", gpus(4)));
  EXPECT_TRUE(is_cached("w0"));
  EXPECT_EQ(shape_of("w0"), shape_of("w1"));
  EXPECT_NE(shape_of("w0"), shape_of("other"));

  EXPECT_LT(turns_to_settle(pod_yaml("unrelated", "cpu: 1")), waiting / 4);
  EXPECT_LT(turns_to_settle(claimant("small", gpus(1))), waiting / 4);
  EXPECT_EQ(node_of("small"), "a");
}

TEST_F(Backlog, OnlyAnAnswerThatDependsOnItsNodeAloneIsCached) {
  const std::string_view on_all = "constraints: [{matchAttribute: example.com/numa}]";
  const std::string_view on_one = "constraints: [{requests: [r], matchAttribute: example.com/numa}]";
  const std::string nic = exactly("s", "nic");
  struct Case {
    std::string requests;
    std::string_view more;
    bool cached;
  };
  int serial = 0;
  for (const Case& each : std::initializer_list<Case>{
           {gpus(3) + nic, "", true},
           {gpus(3) + nic, on_all, true},
           {gpus(3) + gpus(1, "s"), "", true},
           {gpus(3) + nic, on_one, false},
           {gpus(3) + exactly("s", "gpu", selecting("true")), "", false},
           {exactly("r", "nic", "allocationMode: All"), "", false},
           {exactly("r", "nic", "adminAccess: true"), "", false},
           {"{name: r, firstAvailable: [{name: x, deviceClassName: nic}, {name: z, deviceClassName: gpu, "
            "count: 3}]}",
            "", false},
           {exactly("r", "gpu", selecting("device.attributes['gpu'].model == 'x'")), "", false},
       }) {
    const std::string name = concat("p", ++serial);
    given(cluster, claimant(name, each.requests, each.more));
    EXPECT_EQ(is_cached(name), each.cached) << each.requests << each.more;
  }
}

TEST_F(Backlog, ADeviceThatAnotherClaimTakesOrFreesChangesItsNodesAnswer) {
  given(cluster, holder("on-b", "b") + claimant("first", gpus(2)) + claimant("p", gpus(2)));
  const std::shared_ptr<Shape> shape = shape_of("p");
  ASSERT_TRUE(is_cached("p"));
  cluster.remove(claim_yaml("on-b", ""));
  cluster.simulation().engine().settle();
  EXPECT_EQ(shape_of("p"), shape);
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("p"));

  given(cluster, node_yaml("c", "cpu: 4") + slice_yaml("c", "gpu", plain_devices(2)) +
                     node_yaml("d", "cpu: 4") + slice_yaml("d", "gpu", plain_devices(2)) +
                     claimant("q", gpus(2)));
  ASSERT_EQ(node_of("q"), "c");
  given(cluster, holder("on-d", "d") + claimant("s", gpus(2)));
  EXPECT_EQ(cluster.result("s").reason, "0 of 4 nodes fit: 4 without enough free devices for its claims");
}

TEST_F(Backlog, ALocalSliceChangesItsNodesAnswerAndDiscardsNoShape) {
  given(cluster, claimant("p", gpus(3)) + claimant("q", gpus(3)));
  const std::shared_ptr<Shape> shape = shape_of("q");
  EXPECT_THAT(Effect(cluster, slice_yaml("b", "gpu", plain_devices(3))).bound, ElementsAre("p"));
  EXPECT_EQ(shape_of("q"), shape);
  EXPECT_TRUE(is_cached("q"));
}

TEST_F(Backlog, APodIsSignedAgainWhenItsClaimComesChangesOrIsAllocated) {
  given(cluster, pod_yaml("p", "", "", claiming({"p"})) + claimant("like", gpus(3)));
  EXPECT_FALSE(is_cached("p"));
  given(cluster, claim_yaml("p", gpus(3)));
  EXPECT_EQ(shape_of("p"), shape_of("like"));
  given(cluster, claim_yaml("p", gpus(4)));
  EXPECT_NE(shape_of("p"), shape_of("like"));
  given(cluster, holder("p", "b"));
  EXPECT_EQ(node_of("p"), "b");
}

TEST_F(Backlog, APodWhoseClaimComesToBeSharedFollowsTheOther) {
  given(cluster, claim_yaml("c", gpus(2)) + pod_yaml("large", "cpu: 8", "", claiming({"c"})));
  EXPECT_TRUE(is_cached("large"));
  given(cluster, pod_yaml("brief", "cpu: 8", "", claiming({"c"})));
  EXPECT_FALSE(is_cached("large"));
  cluster.remove_pod("brief");
  cluster.settle();
  EXPECT_TRUE(is_cached("large"));

  given(cluster, pod_yaml("small", "", "", claiming({"c"})));
  given(cluster, node_yaml("a", "cpu: 8") + node_yaml("b", "cpu: 8"));
  EXPECT_EQ(node_of("small"), "a");
  EXPECT_EQ(node_of("large"), "a");
}

TEST_F(Backlog, ASelectorThatComesToFailOnOneNodeKeepsThePodFromAll) {
  const std::vector<std::string> labelled(2, "attributes: {model: {string: x}}");
  cluster.remove(slice_yaml("b", "gpu", ""));
  given(cluster,
        slice_yaml("a", "gpu", devices({labelled[0]})) +
            claimant("p",
                     exactly("r", "gpu", "count: 2, " + selecting("device.attributes['gpu'].model == 'x'"))));
  EXPECT_TRUE(is_cached("p"));
  given(cluster, slice_yaml("a", "gpu", devices(labelled)) + slice_yaml("b", "gpu", plain_devices(1)));
  EXPECT_THAT(cluster.result("p").reason, HasSubstr("2 ruled out by a selector that fails"));
  cluster.remove(slice_yaml("b", "gpu", ""));
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("p"));
}

TEST_F(Backlog, APoolThatSpansNodesMakesVolatileOnlyThePodsThatItCouldServe) {
  given(cluster, claimant("p", gpus(5)) + claimant("q", exactly("r", "nic", "count: 2")));
  given(cluster, slice_yaml("far", "nic", "nodeName: null, allNodes: true, " + plain_devices(1)));
  EXPECT_TRUE(is_cached("p"));
  EXPECT_FALSE(is_cached("q"));

  // Both nodes now list the devices d0 and d1 of one pool.
  given(cluster, slice_yaml("a", "gpu", "nodeName: b, " + plain_devices(2), "-again"));
  EXPECT_FALSE(is_cached("p"));
  cluster.remove(slice_yaml("a", "gpu", "", "-again"));
  cluster.settle();
  EXPECT_TRUE(is_cached("p"));
}

TEST_F(Backlog, AQuotaThatComesLaterHoldsForACachedShape) {
  given(cluster, claimant("p", gpus(3)));
  given(cluster,
        queue_yaml("default", "capability: {deviceclass/gpu: 2}") + slice_yaml("a", "gpu", plain_devices(3)));
  EXPECT_EQ(cluster.result("p").reason, "queue default: deviceclass/gpu needs 3, has 2 left of capability 2");
  EXPECT_TRUE(is_cached("p"));
  EXPECT_THAT(Effect(cluster, queue_yaml("default", "capability: {deviceclass/gpu: 3}")).bound,
              ElementsAre("p"));
}

TEST_F(Backlog, ABindThatFailsFreesItsDevicesForACachedShape) {
  cluster.remove(slice_yaml("b", "gpu", ""));
  cluster.answers_binds = false;
  cluster.apply(claimant("failing", gpus(2)));
  const Decision begun = cluster.settle().at(0);
  cluster.answers_binds = true;
  given(cluster, claimant("p", gpus(2)));
  ASSERT_TRUE(is_cached("p"));
  cluster.simulation().apply(BindFailed{begun.binds.at(0).pod.uid, "refused"});
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("p"));
}

TEST_F(Backlog, APodCanBeExplainedJustAfterItsClassHasGone) {
  given(cluster, claimant("p", gpus(3)));
  cluster.apply(slice_yaml("a", "gpu", plain_devices(3)));
  cluster.remove(device_class_yaml("gpu"));
  EXPECT_THAT(cluster.simulation().engine().explain(cluster.pod("p").object.meta.uid).value().best,
              IsEmpty());
  cluster.settle();
  EXPECT_THAT(cluster.result("p").reason, HasSubstr("needs the missing device class gpu"));
}

TEST_F(Backlog, EachReasonSaysWhatCouldCureIt) {
  given(cluster, pod_yaml("p", "", "", claiming({"p"})) + claimant("q", exactly("r", "fpga")) +
                     claimant("s", gpus(3)) + holder("t", "gone") + pod_yaml("t", "", "", claiming({"t"})));
  EXPECT_EQ(cures_of(cluster, "which does not exist"), "object");
  EXPECT_EQ(cures_of(cluster, "needs the missing device class"), "object");
  EXPECT_EQ(cures_of(cluster, "without enough free devices"), "departure placement object");
  EXPECT_EQ(cures_of(cluster, "out of reach"), "departure placement object");
}

}  // namespace
}  // namespace scoria::host
