#include "rules/manifests.hpp"

namespace scoria::host {
namespace {

std::string claim(std::string_view name, std::string_view spec, std::string_view metadata = "",
                  std::string_view status = "") {
  return concat("---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: ", name, ", ", metadata,
                "}, spec: {", spec, "}, status: {", status, "}}\n");
}

constexpr std::string_view completed = "annotations: {pv.kubernetes.io/bind-completed: 'yes'}";

/// A CSI volume and a claim that is bound to it, both of this name.
std::string bound(std::string_view name, std::string_view spec = "", std::string_view labels = "",
                  std::string_view modes = "") {
  return concat("---\n{apiVersion: v1, kind: PersistentVolume, metadata: {name: ", name, ", labels: {",
                labels, "}}, spec: {csi: {driver: disks, volumeHandle: ", name, "}, ", spec, "}}\n",
                claim(name, concat("volumeName: ", name, ", accessModes: [", modes, "]"), completed));
}

std::string mounts(std::string_view name) {
  return concat("volumes: [{name: v, persistentVolumeClaim: {claimName: ", name, "}}]");
}

std::string in_zone(std::string_view operation) {
  return concat("nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: ",
                operation, ", values: [b]}]}]}}");
}

class Volumes : public Zones {
 protected:
  Volumes() : Zones(config_with({"volumes"})) {}

  std::string reason_after(const std::string& yaml) {
    given(cluster, yaml);
    return cluster.result("p").reason;
  }
};

TEST_F(Volumes, APodSaysWhatIsWrongWithItsClaimAndStartsOnceItIsBound) {
  EXPECT_THAT(reason_after(pod_yaml("p", "cpu: 1", "", mounts("c"))),
              HasSubstr("volume claim default/c, which does not exist"));
  const std::shared_ptr<Shape> shape = cluster.pod("p").shape;
  EXPECT_THAT(reason_after(claim("c", "storageClassName: late")), HasSubstr("is not bound yet"));
  EXPECT_THAT(reason_after("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, "
                           "volumeBindingMode: WaitForFirstConsumer}"),
              HasSubstr("is an unbound WaitForFirstConsumer claim"));
  EXPECT_THAT(reason_after(claim("c", "storageClassName: late, volumeName: c")),
              HasSubstr("is not bound yet"));
  EXPECT_THAT(reason_after(claim("c", "volumeName: c", completed)),
              HasSubstr("missing or unreadable volume"));
  EXPECT_THAT(reason_after(bound("c", in_zone("Near"))), HasSubstr("missing or unreadable volume"));
  EXPECT_THAT(reason_after(claim("c", "volumeName: c", completed, "phase: Lost")),
              HasSubstr("has lost its volume"));
  EXPECT_THAT(reason_after(claim("c", "", "deletionTimestamp: '2026-01-01T00:00:00Z'")),
              HasSubstr("is being deleted"));
  EXPECT_EQ(cluster.pod("p").shape, shape);
  given(cluster, bound("c", in_zone("In")));
  EXPECT_EQ(cluster.result("p").node, "b1");
}

TEST_F(Volumes, ZoneLabelsBindOnlyNodesThatHaveSome) {
  cluster.apply(node_yaml("a1", "cpu: 4", "labels: {topology.kubernetes.io/zone: a}") +
                node_yaml("a2", "cpu: 4", "labels: {topology.kubernetes.io/region: r}") +
                node_yaml("b1", "cpu: 4", "labels: {topology.kubernetes.io/zone: b}") +
                bound("old", "", "failure-domain.beta.kubernetes.io/zone: b__c") +
                bound("new", "", "topology.kubernetes.io/zone: a"));
  EXPECT_EQ(fitting("", mounts("old")), "b1 bare");
  EXPECT_EQ(fitting("", mounts("new")), "a1 bare");
}

TEST_F(Volumes, AnEphemeralVolumesClaimMustBeThePods) {
  const auto owned_by = [](std::string_view uid) {
    return claim("p-v", "volumeName: p-v",
                 concat(completed, ", ownerReferences: [{controller: true, uid: ", uid, "}]"));
  };
  EXPECT_THAT(reason_after(pod_yaml("p", "cpu: 1", "uid: mine", "volumes: [{name: v, ephemeral: {}}]")),
              HasSubstr("default/p-v, which has not been created yet"));
  EXPECT_THAT(reason_after(bound("p-v") + owned_by("earlier")), HasSubstr("was not created for this pod"));
  EXPECT_THAT(Effect(cluster, owned_by("mine")).bound, ElementsAre("p"));
}

TEST_F(Volumes, OnePodAtATimeUsesAnExclusiveClaimAndCanBePreemptedForIt) {
  cluster.apply(class_yaml("high", 9) + bound("c", "", "", "ReadWriteOncePod"));
  EXPECT_THAT(Effect(cluster, pods_yaml("low", 2, "cpu: 1", "", mounts("c"))).bound, ElementsAre("low-0"));
  EXPECT_THAT(cluster.result("low-1").reason, HasSubstr("ReadWriteOncePod"));
  const Effect effect(cluster, pod_yaml("p", "cpu: 1", "", "priorityClassName: high, " + mounts("c")));
  EXPECT_THAT(effect.evicted, ElementsAre("low-0"));
  EXPECT_THAT(effect.bound, ElementsAre("p"));
}

TEST_F(Volumes, AttachLimitsCountEachVolumeOnceUntilItIsDetached) {
  const std::string attachment =
      "---\n{apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: x}, "
      "spec: {attacher: disks, nodeName: a1, source: {persistentVolumeName: one}}}\n";
  cluster.apply(bound("one") + bound("two") + attachment +
                "---\n{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a1}, "
                "spec: {drivers: [{name: disks, allocatable: {count: 1}}]}}\n");
  run("user", "a1", "", mounts("one"));
  EXPECT_EQ(fitting("", mounts("one")), "a1 a2 b1 bare");
  EXPECT_EQ(fitting("", mounts("two")), "a2 b1 bare");
  cluster.remove_pod("user");
  EXPECT_EQ(fitting("", mounts("two")), "a2 b1 bare");
  cluster.remove(attachment);
  EXPECT_EQ(fitting("", mounts("two")), "a1 a2 b1 bare");
}

}  // namespace
}  // namespace scoria::host
