// What the API server's admission would add to a manifest.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/input_error.hpp"
#include "support/test_cluster.hpp"

namespace scoria::host {
namespace {

std::string requested(TestCluster& cluster, std::string_view pod, std::string_view resource) {
  return cluster.amount(cluster.pod(pod).object.request, resource);
}

TEST(AdmissionDefaults, ALimitRangeFillsInWhatAContainerLeavesOut) {
  TestCluster cluster("extends = 'default'");
  cluster.apply(
      "{apiVersion: v1, kind: LimitRange, metadata: {name: r}, spec: {limits: [{type: Container, "
      "defaultRequest: {cpu: 2}, default: {cpu: 3}, max: {memory: 1Gi}}, {type: Pod, max: {a.io/b: 1}}]}}\n" +
      pod_yaml("bare", "") + pod_yaml("limited", "cpu: 1") + pod_yaml("stored", "", "uid: u") +
      pod_yaml("other/elsewhere", ""));
  EXPECT_EQ(requested(cluster, "bare", "cpu"), "2");
  EXPECT_EQ(requested(cluster, "bare", "memory"), "1Gi");
  EXPECT_TRUE(cluster.pod("bare").object.unnumbered.empty());
  EXPECT_EQ(requested(cluster, "limited", "cpu"), "1");
  EXPECT_EQ(requested(cluster, "stored", "cpu"), "0");
  EXPECT_EQ(requested(cluster, "other/elsewhere", "cpu"), "0");
}

TEST(AdmissionDefaults, ARuntimeClassAddsItsOverheadAndRefusesAnotherSelector) {
  const std::string kata =
      "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, overhead: {podFixed: {cpu: "
      "250m}}, scheduling: {nodeSelector: {runtime: kata}}}\n";
  TestCluster cluster("extends = 'default'");
  cluster.apply(kata + pod_yaml("p", "cpu: 1", "", "runtimeClassName: kata"));
  EXPECT_EQ(requested(cluster, "p", "cpu"), "1250m");
  EXPECT_THAT(
      [&] {
        cluster.apply(kata +
                      pod_yaml("q", "cpu: 1", "", "runtimeClassName: kata, nodeSelector: {runtime: runc}"));
      },
      testing::ThrowsMessage<InputError>(
          testing::HasSubstr("spec.nodeSelector.runtime: its RuntimeClass asks for \"kata\"")));
}

TEST(AdmissionDefaults, AClaimThatNamesNoClassGetsTheNewestDefault) {
  const auto storage_class = [](std::string_view name, std::string_view year, std::string_view mode) {
    return concat(
        "---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: disks, volumeBindingMode: ",
        mode, ", metadata: {name: ", name, ", creationTimestamp: '", year,
        "-01-01T00:00:00Z', annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}}\n");
  };
  const auto user = [](std::string_view name, std::string_view spec) {
    return concat("---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: ", name, "}, spec: {",
                  spec, "}}\n",
                  pod_yaml(name, "", "",
                           concat("volumes: [{name: v, persistentVolumeClaim: {claimName: ", name, "}}]")));
  };
  TestCluster cluster("extends = 'default'");
  cluster.apply(node_yaml("a", "cpu: 1") + storage_class("early", "2020", "Immediate") +
                storage_class("late", "2021", "WaitForFirstConsumer") + user("unnamed", "") +
                user("classless", "storageClassName: ''"));
  cluster.settle();
  EXPECT_EQ(cluster.result("unnamed").node, "a");
  EXPECT_THAT(cluster.result("classless").reason, testing::HasSubstr("is not bound yet"));
}

}  // namespace
}  // namespace scoria::host
