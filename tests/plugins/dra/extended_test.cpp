// Extended resources that a device class stands for.
#include "plugins/dra/claims_fixture.hpp"

namespace scoria::host {
namespace {

class ExtendedResources : public Claims {
 protected:
  ExtendedResources() {
    cluster.apply(device_class_yaml("gpu", "extendedResourceName: nvidia.com/gpu") +
                  slice_yaml("a", "gpu", plain_devices(4)));
  }

  std::vector<Value> claims() {
    std::vector<Value> found;
    for (const auto& [key, document] : books().observed) {
      if (document.root()["kind"].text() == "ResourceClaim") found.push_back(document.root());
    }
    return found;
  }

  /// Such as "container-0-request-0=gpu*2".
  std::string requests_of_only_claim() {
    std::string words;
    for (const Value claim : claims()) {
      for (const Value request : claim["spec"]["devices"]["requests"]) {
        words +=
            concat(words.empty() ? "" : " ", request["name"].text(), "=",
                   request["exactly"]["deviceClassName"].text(), "*", request["exactly"]["count"].text());
      }
    }
    return words;
  }
};

TEST_F(ExtendedResources, APlainGpuPodGetsAClaimThatItOwns) {
  given(cluster, pod_yaml("p", "cpu: 1, nvidia.com/gpu: 3"));
  ASSERT_EQ(cluster.result("p").node, "a");
  EXPECT_EQ(requests_of_only_claim(), "container-0-request-1=gpu*3");
  const Value claim = claims().at(0);
  EXPECT_EQ(claim["metadata"]["generateName"].text(), "p-extended-resources-");
  EXPECT_EQ(claim["metadata"]["ownerReferences"].at(0)["uid"].text(), cluster.pod("p").object.meta.uid);
  EXPECT_EQ(held_by(claim["metadata"]["name"].text()),
            "container-0-request-1=a/d0 container-0-request-1=a/d1 container-0-request-1=a/d2");

  given(cluster, pod_yaml("q", "nvidia.com/gpu: 2"));
  EXPECT_EQ(cluster.result("q").node, "");
  EXPECT_TRUE(is_cached("q"));
  cluster.remove_pod("p");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("q"));
  EXPECT_EQ(requests_of_only_claim(), "container-0-request-0=gpu*2");
}

TEST_F(ExtendedResources, ANodeThatListsTheResourceNeedsNoClaim) {
  given(cluster, node_yaml("a", "cpu: 4, nvidia.com/gpu: 1") + pods_yaml("p", 2, "nvidia.com/gpu: 1"));
  EXPECT_EQ(cluster.result("p-0").node, "a");
  EXPECT_EQ(cluster.result("p-1").node, "");
  EXPECT_THAT(claims(), IsEmpty());
  // Its device plugin has been removed.
  EXPECT_THAT(Effect(cluster, node_yaml("a", "cpu: 4, nvidia.com/gpu: 0")).bound, ElementsAre("p-1"));
  EXPECT_EQ(claims().size(), 1U);
}

TEST_F(ExtendedResources, EachResourceIsDecidedForEachNode) {
  given(cluster, device_class_yaml("nic", "extendedResourceName: example.com/nic") +
                     node_yaml("a", "cpu: 4, example.com/nic: 1") +
                     pod_yaml("p", "example.com/nic: 1, nvidia.com/gpu: 1"));
  EXPECT_EQ(cluster.result("p").node, "a");
  EXPECT_EQ(requests_of_only_claim(), "container-0-request-1=gpu*1");
}

TEST_F(ExtendedResources, ClaimsAndPlainRequestsShareDevicesAndLimits) {
  cluster.apply(queue_yaml("team", "capability: {nvidia.com/gpu: 3}"));
  metadata = in_queue("team");
  EXPECT_EQ(ask("claimant", exactly("r", "gpu", "count: 2")), "r=a/d0 r=a/d1");
  given(cluster, pods_yaml("p", 2, "nvidia.com/gpu: 1", metadata));
  EXPECT_THAT(cluster.result("p-1").reason, HasSubstr("nvidia.com/gpu needs 1, has 0 left of capability 3"));
  EXPECT_THAT(ask("more", exactly("r", "gpu")), HasSubstr("nvidia.com/gpu needs 1, has 0 left"));
  EXPECT_EQ(cluster.amount(cluster.queue("team").allocated.sums(), "deviceclass/gpu"), "3");
  given(cluster, pods_yaml("other", 2, "deviceclass.resource.kubernetes.io/gpu: 1"));
  EXPECT_EQ(cluster.result("other-0").node, "a");
  EXPECT_EQ(cluster.result("other-1").node, "");
}

TEST_F(ExtendedResources, InitContainersReuseLaterRequests) {
  const auto container = [](std::string_view name, int gpus, std::string_view more = "") {
    return concat("{name: ", name, ", resources: {limits: {nvidia.com/gpu: ", gpus, "}}, ", more, "}, ");
  };
  given(cluster,
        concat("{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: scoria, ",
               "initContainers: [", container("early", 1, "restartPolicy: Always"), container("small", 2),
               container("large", 3), "], containers: [", container("main", 1), "]}}"));
  EXPECT_EQ(cluster.result("p").node, "a");
  EXPECT_EQ(requests_of_only_claim(),
            "container-0-request-0=gpu*1 container-2-request-0=gpu*2 container-3-request-0=gpu*1");
}

TEST_F(ExtendedResources, TheNewerOfTwoClassesHasTheName) {
  const auto with_age = [](std::string_view name, std::string_view year) {
    return resource_yaml("DeviceClass", name, "extendedResourceName: example.com/x", "",
                         concat("creationTimestamp: '", year, "-01-01T00:00:00Z'"));
  };
  given(cluster, with_age("first", "2024") + with_age("second", "2025") + with_age("third", "2025") +
                     pod_yaml("p", "example.com/x: 1"));
  EXPECT_EQ(requests_of_only_claim(), "container-0-request-0=second*1");
}

TEST_F(ExtendedResources, APodThatWaitsStartsOnceItsClassComes) {
  given(cluster, pod_yaml("p", "example.com/nic: 1") + slice_yaml("b", "nic", plain_devices(1)));
  EXPECT_EQ(cluster.result("p").node, "");
  given(cluster, device_class_yaml("nic", "extendedResourceName: example.com/nic"));
  EXPECT_EQ(cluster.result("p").node, "b");
}

TEST_F(ExtendedResources, ArePreemptedFor) {
  given(cluster, pods_yaml("low", 4, "nvidia.com/gpu: 1"));
  const Effect effect(cluster, pod_yaml("high", "nvidia.com/gpu: 2", "", "priority: 9"));
  EXPECT_EQ(effect.evicted.size(), 2U);
  EXPECT_THAT(effect.bound, ElementsAre("high"));
}

}  // namespace
}  // namespace scoria::host
