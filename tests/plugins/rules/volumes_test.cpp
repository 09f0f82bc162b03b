#include "plugins/rules/manifests.hpp"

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

std::string storage_yaml(std::string_view kind, std::string_view name, std::string_view rest) {
  return concat("---\n{apiVersion: storage.k8s.io/v1, kind: ", kind, ", metadata: {name: ", name, "}, ", rest,
                "}\n");
}

std::string late_class(std::string_view name, std::string_view more = "") {
  return storage_yaml("StorageClass", name, concat("volumeBindingMode: WaitForFirstConsumer, ", more));
}

std::string late_claim(std::string_view name, std::string_view of_class, int size = 1,
                       std::string_view spec = "", std::string_view metadata = "") {
  return claim(
      name,
      concat("storageClassName: ", of_class, ", resources: {requests: {storage: ", size, "Gi}}, ", spec),
      concat("uid: uid-", name, ", ", metadata));
}

/// Of the class "local", for the nodes whose label `key` has this value.
std::string local_volume(std::string_view name, std::string_view value, int size = 1,
                         std::string_view spec = "", std::string_view metadata = "",
                         std::string_view key = "host") {
  return concat("---\n{apiVersion: v1, kind: PersistentVolume, metadata: {name: ", name, ", ", metadata,
                "}, spec: {storageClassName: local, capacity: {storage: ", size,
                "Gi}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: ", key,
                ", operator: In, values: [", value, "]}]}]}}, ", spec, "}}\n");
}

std::string mounts_both(std::string_view first, std::string_view second) {
  return concat("volumes: [{name: v, persistentVolumeClaim: {claimName: ", first,
                "}}, {name: w, persistentVolumeClaim: {claimName: ", second, "}}]");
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
  EXPECT_FALSE(cluster.pod("p").pending_reason->more_nodes_help);
  EXPECT_THAT(reason_after(late_class("late")), HasSubstr("4 without an available volume for a claim"));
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

TEST_F(Volumes, AnUnreadableClaimOrVolumeStillCountsAsAttached) {
  cluster.apply(bound("two") +
                storage_yaml("CSINode", "a1", "spec: {drivers: [{name: disks, allocatable: {count: 1}}]}"));
  run("user", "a1", "", mounts("one"));
  cluster.apply(bound("one", in_zone("Near")));
  EXPECT_EQ(fitting("", mounts("two")), "a2 b1 bare");
  cluster.apply(bound("one"));
  cluster.apply(claim("one", "volumeName: one, resources: {requests: {storage: lots}}", completed));
  EXPECT_EQ(fitting("", mounts("two")), "a2 b1 bare");
  EXPECT_THAT(reason_after(pod_yaml("p", "cpu: 1", "", mounts("one"))), HasSubstr("which cannot be read"));
}

class LateVolumes : public Volumes {
 protected:
  LateVolumes() {
    cluster.apply(late_class("local") + late_class("made", "provisioner: disks") + class_yaml("high", 9));
  }

  Value object(std::string_view kind, std::string_view namespace_name, std::string_view name) {
    return cluster.simulation()
        .cluster()
        .observed.at(ObservedObject::key_of("v1", kind, namespace_name, name))
        .root();
  }

  std::string_view claim_of(std::string_view volume) {
    return object("PersistentVolume", "", volume)["spec"]["claimRef"]["name"].text();
  }

  std::string_view selected_for(std::string_view name) {
    return object("PersistentVolumeClaim", "default",
                  name)["metadata"]["annotations"]["volume.kubernetes.io/selected-node"]
        .text();
  }

  /// Places the pod, and leaves its steps undone.
  Decision placed(const std::string& pod) {
    cluster.answers_binds = false;
    cluster.apply(pod);
    return cluster.settle().at(0);
  }
};

TEST_F(LateVolumes, AVolumeMustSuitTheClaimInEveryWay) {
  const std::string modes = "accessModes: [ReadWriteOnce, ReadOnlyMany], ";
  const std::string fast = "labels: {speed: fast}, ";
  cluster.apply(late_claim("c", "local", 2, modes + "selector: {matchLabels: {speed: fast}}"));
  const auto fitting_with = [&](const std::string& volume) {
    cluster.apply(volume);
    return fitting("", mounts("c"));
  };
  EXPECT_EQ(fitting_with(local_volume("v", "a2", 2, modes, fast)), "a2");
  for (const std::string& unsuitable :
       {local_volume("v", "a2", 1, modes, fast), local_volume("v", "a2", 2, modes),
        local_volume("v", "a2", 2, "accessModes: [ReadWriteOnce]", fast),
        local_volume("v", "a2", 2, modes + "volumeMode: Block", fast),
        local_volume("v", "a2", 2, modes + "volumeAttributesClassName: gold", fast),
        local_volume("v", "a2", 2, modes + "claimRef: {namespace: default, name: other}", fast),
        local_volume("v", "a2", 2, "claimRef: {namespace: default, name: c, uid: earlier}"),
        local_volume("v", "a2", 2, modes, fast + "deletionTimestamp: '2026-01-01T00:00:00Z'")}) {
    EXPECT_EQ(fitting_with(unsuitable), "") << unsuitable;
  }
  cluster.apply(local_volume("open", "b1", 2, modes, fast));
  EXPECT_EQ(fitting_with(local_volume("v", "a2", 2, "claimRef: {namespace: default, name: c}")), "a2");
  given(cluster, pod_yaml("p", "cpu: 1", "", mounts("c")));
  EXPECT_EQ(object("PersistentVolume", "", "v")["spec"]["claimRef"]["uid"].text(), "uid-c");
  EXPECT_FALSE(object("PersistentVolume", "", "v")["metadata"]["annotations"]);
}

TEST_F(LateVolumes, APodsClaimsTakeDifferentVolumesTheSmallestFirst) {
  std::string yaml =
      late_claim("big", "local", 3) + late_claim("small", "local", 2) + local_volume("lone", "b1", 9);
  for (int size = 1; size <= 20; ++size)
    yaml += local_volume(concat("v", size), "a", size == 2 ? 1 : size, "", "", "zone");
  cluster.apply(yaml);
  EXPECT_EQ(fitting("", mounts_both("big", "small")), "a1 a2");
  EXPECT_EQ(fitting("", mounts_both("big", "big")), "a1 a2 b1");
  given(cluster, pod_yaml("p", "cpu: 1", "", mounts_both("big", "small")));
  EXPECT_EQ(claim_of("v3"), "small");
  EXPECT_EQ(claim_of("v4"), "big");
}

TEST_F(LateVolumes, ARelabelledNodeReachesOtherVolumes) {
  cluster.apply(late_claim("c", "local") + local_volume("v", "b", 1, "", "", "zone"));
  EXPECT_EQ(fitting("", mounts("c")), "b1");
  cluster.apply(node_yaml("a1", "cpu: 4", "labels: {zone: b}") + node_yaml("b1", "cpu: 4"));
  EXPECT_EQ(fitting("", mounts("c")), "a1");
}

TEST_F(LateVolumes, AGangTakesNoVolumeTwiceAndNoneUnlessItStarts) {
  std::string yaml = group_yaml("g", "minMember: 3") + local_volume("one", "a1") + local_volume("two", "a1");
  for (const std::string_view name : {"x", "w", "z"})
    yaml += late_claim(name, "local") + pod_yaml(name, "cpu: 1", in_group("g"), mounts(name));
  EXPECT_THAT(Effect(cluster, yaml).bound, IsEmpty());
  EXPECT_THAT(cluster.result("x").reason, HasSubstr("gang of 3 has room for 2"));
  EXPECT_EQ(fitting("", mounts("z")), "a1");
  EXPECT_THAT(Effect(cluster, local_volume("three", "b1")).bound, ElementsAre("x", "w", "z"));
  EXPECT_EQ(concat(claim_of("one"), claim_of("two"), claim_of("three")), "xwz");
}

TEST_F(LateVolumes, AChoiceCountsBeforeItIsWrittenAndUntilTheBindFails) {
  cluster.apply(late_claim("c", "local") + late_claim("d", "local") + local_volume("v", "a2"));
  placed(pod_yaml("p", "cpu: 1", "", mounts("c")));
  EXPECT_EQ(fitting("", mounts("d")), "");
  cluster.apply(local_volume("w", "b1"));
  EXPECT_EQ(fitting("", mounts("c")), "a2");
  cluster.simulation().apply(BindFailed{cluster.pod("p").object.meta.uid, "no"});
  EXPECT_EQ(fitting("", mounts("d")), "a2 b1");
}

TEST_F(LateVolumes, AHeldPodKeepsItsVolumeWhileOthersComeAndGo) {
  cluster.answers_evictions = false;
  given(cluster, pod_yaml("low", "cpu: 3", "", "nodeName: a1") + local_volume("v", "a1", 2) +
                     late_claim("c", "local") + late_claim("d", "local"));
  EXPECT_THAT(Effect(cluster, pod_yaml("p", "cpu: 2", "", "priorityClassName: high, " + mounts("c"))).evicted,
              ElementsAre("low"));
  cluster.apply(local_volume("smaller", "a1"));
  given(cluster, pod_yaml("q", "", "", mounts("d")));
  EXPECT_EQ(claim_of("smaller"), "d");
  cluster.remove_pod("low");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("p"));
  EXPECT_EQ(claim_of("v"), "c");
}

TEST_F(LateVolumes, AHeldPodChoosesAgainIfItsVolumeGoes) {
  cluster.answers_evictions = false;
  given(cluster, pod_yaml("low", "cpu: 3", "", "nodeName: a1") + local_volume("v", "a1") +
                     local_volume("spare", "a1", 2) + late_claim("c", "local"));
  given(cluster, pod_yaml("p", "cpu: 2", "", "priorityClassName: high, " + mounts("c")));
  cluster.remove(local_volume("v", "a1"));
  cluster.remove_pod("low");
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("p"));
  EXPECT_EQ(claim_of("spare"), "c");
}

TEST_F(LateVolumes, AVolumeThatIsTakenMeanwhileFailsTheWholeGang) {
  cluster.apply(late_claim("c", "local") + local_volume("v", "a2") + group_yaml("g", "minMember: 2"));
  const Decision decision =
      placed(pod_yaml("mate", "cpu: 1", in_group("g")) + pod_yaml("p", "cpu: 1", in_group("g"), mounts("c")));
  cluster.apply(local_volume("v", "a2", 1, "claimRef: {namespace: default, name: other}"));
  cluster.simulation().answer(decision);
  for (const std::string_view name : {"mate", "p"})
    EXPECT_THAT(cluster.result(name).reason, HasSubstr("default/c can no longer have volume v"));
}

TEST_F(LateVolumes, ProvisioningFollowsTopologiesAndCapacity) {
  const auto capacity = [](std::string_view name, std::string_view rest) {
    return storage_yaml("CSIStorageCapacity", name, concat("storageClassName: made, ", rest));
  };
  cluster.apply(late_claim("c", "made", 2) +
                late_class("made",
                           "provisioner: disks, allowedTopologies: "
                           "[{matchLabelExpressions: [{key: zone, values: [a, b]}]}]"));
  EXPECT_EQ(fitting("", mounts("c")), "a1 a2 b1");
  cluster.apply(storage_yaml("CSIDriver", "disks", "spec: {storageCapacity: true}") +
                capacity("nowhere", "capacity: 9Gi") + capacity("unknown", "nodeTopology: {}"));
  EXPECT_EQ(fitting("", mounts("c")), "");
  cluster.apply(
      capacity("a", "nodeTopology: {matchLabels: {zone: a}}, capacity: 9Gi, maximumVolumeSize: 1Gi") +
      capacity("b", "nodeTopology: {matchLabels: {zone: b}}, capacity: 2Gi"));
  EXPECT_EQ(fitting("", mounts("c")), "b1");
  cluster.remove(capacity("b", ""));
  EXPECT_THAT(reason_after(pod_yaml("p", "cpu: 1", "", mounts("c"))),
              HasSubstr("3 with too little storage capacity"));
}

TEST_F(LateVolumes, PodsThatShareAClaimShareItsNode) {
  cluster.apply(late_claim("c", "made") +
                late_claim("pinned", "made", 1, "", "annotations: {volume.kubernetes.io/selected-node: a2}"));
  EXPECT_EQ(fitting("", mounts("pinned")), "a2");
  given(cluster, gang_yaml("g", 3, "cpu: 2", "minMember: 2", mounts("c")));
  EXPECT_EQ(selected_for("c"), "a1");
  EXPECT_EQ(cluster.result("g-1").node, "a1");
  EXPECT_THAT(cluster.result("g-2").reason, HasSubstr("3 other than the node selected for a claim"));
  EXPECT_FALSE(cluster.pod("g-2").pending_reason->more_nodes_help);
}

TEST_F(LateVolumes, ARemovedAnnotationGivesTheBindUp) {
  cluster.apply(late_claim("c", "made"));
  const Decision decision = placed(pod_yaml("p", "cpu: 1", "", mounts("c")));
  cluster.apply(late_claim("c", "made", 1, "", "annotations: {volume.kubernetes.io/selected-node: a1}"));
  cluster.apply(late_claim("c", "made"));
  cluster.simulation().answer(decision);
  EXPECT_THAT(cluster.result("p").reason, HasSubstr("handed back by its provisioner"));
  cluster.answers_binds = true;
  cluster.advance(60'000);
  EXPECT_THAT(Effect(cluster).bound, ElementsAre("p"));
  EXPECT_EQ(selected_for("c"), "a1");
}

TEST_F(LateVolumes, ASimulationMakesTheClaimsThatTemplatesLack) {
  given(cluster, local_volume("v", "b1") + late_claim("data-s-1", "local") + R"(---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: s}, spec: {replicas: 2,
 volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: made}}],
 template: {spec: {schedulerName: scoria, containers: [{name: main}],
                   volumes: [{name: own, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: made}}}}]}}}})");
  EXPECT_EQ(selected_for("data-s-0"), "a1");
  EXPECT_EQ(selected_for("s-0-own"), "a1");
  EXPECT_EQ(claim_of("v"), "data-s-1");
  EXPECT_EQ(selected_for("s-1-own"), "b1");
}

TEST_F(LateVolumes, AVolumeThatIsStillToBeMadeCountsAsAttached) {
  given(cluster,
        late_claim("c", "made") + late_claim("d", "made") +
            storage_yaml("CSINode", "a1", "spec: {drivers: [{name: disks, allocatable: {count: 1}}]}"));
  EXPECT_EQ(fitting("", mounts_both("c", "d")), "a2 b1 bare");
  given(cluster, pod_yaml("p", "cpu: 1", "", mounts("c")));
  EXPECT_EQ(fitting("", mounts("d")), "a2 b1 bare");
}

}  // namespace
}  // namespace scoria::host
