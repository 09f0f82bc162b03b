// Rules that came after Kubernetes 1.34, which no API server at hand can serve.
#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view default_config = "extends = 'default'";

TEST(NumericTolerations, CompareTheTaintsValueStrictly) {
  for (const auto& [taint, comparison, value, tolerated] :
       std::vector<std::tuple<std::string, std::string, std::string, bool>>{{"900", "Gt", "899", true},
                                                                            {"900", "Gt", "900", false},
                                                                            {"900", "Lt", "900", false},
                                                                            {"-5", "Lt", "0", true},
                                                                            {"900", "Lt", "899", false},
                                                                            {"0900", "Gt", "1", false},
                                                                            {"high", "Gt", "1", false},
                                                                            {"900", "Gt", "+1", false},
                                                                            {"900", "Near", "900", false}}) {
    TestCluster cluster(default_config);
    cluster.apply(
        node_yaml("a", "cpu: 1", "",
                  concat("taints: [{key: sla, value: '", taint, "', effect: NoSchedule}]")) +
        pod_yaml("p", "cpu: 1", "",
                 concat("tolerations: [{key: sla, operator: ", comparison, ", value: '", value, "'}]")));
    cluster.settle();
    EXPECT_EQ(cluster.result("p").fate == Fate::Bound, tolerated) << taint << comparison << value;
  }
}

TEST(DeclaredFeatures, APodWaitsUntilItsNodeDeclaresWhatItNeeds) {
  const auto node = [](std::string_view features) {
    return concat(
        "{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {pods: 1}, "
        "declaredFeatures: [",
        features, "]}}");
  };
  const auto pod = [](std::string_view spec, std::string_view container) {
    return concat(
        "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: scoria, containers: [{name: "
        "a}], initContainers: [{name: b, ",
        container, "}], ", spec, "}}");
  };
  for (const auto& [feature, yaml] : std::vector<std::pair<std::string, std::string>>{
           {"RestartAllContainersOnContainerExits",
            pod("", "restartPolicyRules: [{action: RestartAllContainers}]")},
           {"UserNamespacesHostNetworkSupport", pod("hostNetwork: true, hostUsers: false", "")},
           {"VolumeBindMountOptions", pod("", "volumeMounts: [{name: v, bindMountOptions: [noexec]}]")},
           {"NetworkIsolatedPods", pod("podNetwork: Isolated", "")},
           {"PerPodPIDLimit", pod("resources: {limits: {pids: 200}}", "")},
           {"CgroupNamespacesSupport", pod("", "hostCgroupNamespace: false")},
           {"CgroupOptions", pod("", "securityContext: {cgroupOptions: {mountMode: ReadWrite}}")},
           {"SecurityProfileOCI", pod("securityContext: {seccompProfile: {type: OCI}}", "")},
           {"PodCertificateMLDSA",
            pod("volumes: [{projected: {sources: [{podCertificate: {keyType: MLDSA65}}]}}]", "")}}) {
    TestCluster cluster(default_config);
    cluster.apply(node("Other"));
    cluster.apply(yaml);
    cluster.settle();
    EXPECT_THAT(cluster.result("p").reason, HasSubstr("whose kubelet lacks the feature " + feature));
    cluster.apply(node(feature));
    cluster.settle();
    EXPECT_EQ(cluster.result("p").node, "a") << feature;
  }
  TestCluster cluster(default_config);
  cluster.apply(node(""));
  cluster.apply(pod("hostUsers: false",
                    "restartPolicyRules: [{action: Restart}], volumeMounts: [{bindMountOptions: []}]"));
  cluster.settle();
  EXPECT_EQ(cluster.result("p").node, "a");
}

TEST(CsiDrivers, OneThatMustBeInstalledKeepsPodsToTheNodesThatListIt) {
  TestCluster cluster(default_config);
  cluster.apply(node_yaml("a", "cpu: 1") + node_yaml("b", "cpu: 1") + R"(
---
{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disks}, spec: {preventPodSchedulingIfMissing: true}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: c}, provisioner: disks, volumeBindingMode: WaitForFirstConsumer}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: c}}
)" + pod_yaml("p", "cpu: 1", "", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"));
  cluster.settle();
  EXPECT_THAT(cluster.result("p").reason, HasSubstr("2 without a volume's CSI driver"));
  cluster.apply(
      "{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: b}, spec: {drivers: [{name: "
      "disks}]}}");
  cluster.settle();
  EXPECT_EQ(cluster.result("p").node, "b");
}

std::string kubernetes_gang(int pods, std::string_view spec, std::string_view version = "v1beta1",
                            std::string_view metadata = "") {
  std::string yaml = concat("---\n{apiVersion: scheduling.k8s.io/", version,
                            ", kind: PodGroup, metadata: {name: g, ", metadata, "}, spec: {", spec, "}}\n");
  for (int i = 0; i < pods; ++i)
    yaml += pod_yaml(concat("g-", i), "cpu: 1", "", "schedulingGroup: {podGroupName: g}");
  return yaml;
}

int count_fate(TestCluster& cluster, Fate fate) {
  cluster.settle();
  return static_cast<int>(std::ranges::count(cluster.simulation().outcome().pods, fate, &PodOutcome::fate));
}

TEST(KubernetesGroups, StartByTheirPolicyInEveryVersion) {
  for (const char* version : {"v1beta1", "v1alpha3", "v1alpha2"}) {
    for (const auto& [policy, bound] :
         {std::pair("gang: {minCount: 3}", 0), {"gang: {minCount: 2}", 2}, {"basic: {}", 2}}) {
      TestCluster cluster(default_config);
      // Volcano's group of the same name is another one.
      cluster.apply(node_yaml("a", "cpu: 2") + group_yaml("g", "minMember: 9") +
                    kubernetes_gang(3, concat("schedulingPolicy: {", policy, "}"), version));
      EXPECT_EQ(count_fate(cluster, Fate::Bound), bound) << version << policy;
    }
  }
}

TEST(KubernetesGroups, AreHeldToTheirQueue) {
  TestCluster cluster(default_config);
  cluster.apply(node_yaml("a", "cpu: 8") + queue_yaml("q", "capability: {cpu: 2}") +
                kubernetes_gang(3, "schedulingPolicy: {gang: {minCount: 3}}", "v1beta1", in_queue("q")));
  EXPECT_EQ(count_fate(cluster, Fate::Bound), 0);
  EXPECT_THAT(cluster.result("g-0").reason, HasSubstr("queue q"));
}

TEST(KubernetesGroups, ShareOneValueOfTheirTopologyKey) {
  TestCluster cluster(default_config);
  cluster.apply(
      node_yaml("bare", "cpu: 8") + node_yaml("a1", "cpu: 2", "labels: {rack: a}") +
      node_yaml("b1", "cpu: 2", "labels: {rack: b}") +
      kubernetes_gang(
          3, "schedulingPolicy: {gang: {minCount: 3}}, schedulingConstraints: {topology: [{key: rack}]}"));
  EXPECT_EQ(count_fate(cluster, Fate::Bound), 0);
  EXPECT_THAT(cluster.result("g-0").reason, HasSubstr("value of the label rack"));
  cluster.apply(node_yaml("b2", "cpu: 1", "labels: {rack: b}"));
  EXPECT_EQ(count_fate(cluster, Fate::Bound), 3);
  for (const char* name : {"g-0", "g-1", "g-2"})
    EXPECT_THAT(cluster.result(name).node, testing::StartsWith("b"));
  cluster.apply(pod_yaml("late", "cpu: 1", "", "schedulingGroup: {podGroupName: g}"));
  EXPECT_EQ(count_fate(cluster, Fate::Pending), 1);
}

TEST(KubernetesGroups, AreEvictedByTheirDisruptionMode) {
  for (const auto& [mode, evicted] :
       {std::pair("{single: {}}", 1), {"Pod", 1}, {"{all: {}}", 3}, {"PodGroup", 3}}) {
    TestCluster cluster(default_config);
    cluster.apply(
        node_yaml("a", "cpu: 3") +
        kubernetes_gang(3, concat("schedulingPolicy: {gang: {minCount: 2}}, disruptionMode: ", mode)));
    ASSERT_EQ(count_fate(cluster, Fate::Bound), 3);
    cluster.apply(pod_yaml("urgent", "cpu: 1", "", "priority: 100"));
    EXPECT_EQ(count_fate(cluster, Fate::Evicted), evicted) << mode;
  }
}

TEST(KubernetesGroups, WaitForWhatScoriaDoesNotSupport) {
  for (const char* field :
       {"parentCompositePodGroupName: all", "resourceClaims: [{name: c}]", "laterField: 1"}) {
    TestCluster cluster(default_config);
    cluster.apply(node_yaml("a", "cpu: 3") +
                  kubernetes_gang(1, concat("schedulingPolicy: {basic: {}}, ", field)));
    EXPECT_EQ(count_fate(cluster, Fate::Bound), 0);
    EXPECT_THAT(cluster.result("g-0").reason, HasSubstr(concat("spec.", split(field, ':').front())));
  }
}

std::string workload_yaml(std::string_view policy) {
  return concat("---\n{apiVersion: scheduling.k8s.io/v1alpha1, kind: Workload, metadata: {name: w}, ",
                "spec: {podGroups: [{name: other, policy: {basic: {}}}, {name: g, policy: {", policy,
                "}}]}}\n");
}

std::string replica_yaml(std::string_view key, int pods) {
  return pods_yaml(key, pods, "cpu: 1", "",
                   concat("workloadRef: {name: w, podGroup: g, podGroupReplicaKey: ", key, "}"));
}

TEST(Workloads, EachReplicaKeyIsAGangThatWaitsForItsWorkload) {
  TestCluster cluster(default_config);
  given(cluster, node_yaml("a", "cpu: 3") + replica_yaml("first", 2) + replica_yaml("second", 2));
  EXPECT_THAT(cluster.result("first-0").reason, HasSubstr("default/w/g/first does not exist"));
  EXPECT_THAT(Effect(cluster, workload_yaml("gang: {minCount: 2}")).bound, ElementsAre("first-0", "first-1"));
  EXPECT_THAT(Effect(cluster, pod_yaml("urgent", "cpu: 2", "", "priority: 9")).evicted,
              ElementsAre("first-0", "first-1"));
  EXPECT_EQ(cluster.result("second-0").node, "");
  // The job of the first key has gone with its pods.
  EXPECT_EQ(cluster.simulation().cluster().jobs.size(), 2U);
}

TEST(Workloads, OfLaterReleasesAreSkipped) {
  TestCluster cluster(default_config);
  cluster.apply(node_yaml("a", "cpu: 1") + pod_yaml("p", "cpu: 1") +
                "---\n{apiVersion: scheduling.k8s.io/v1beta1, kind: Workload, metadata: {name: w}}\n");
  EXPECT_EQ(count_fate(cluster, Fate::Bound), 1);
}

TEST(Workloads, ABasicPolicyStartsPodsAloneAndAnUnknownOneNone) {
  for (const auto& [policy, bound] :
       {std::pair("basic: {}", 1), {"later: {}", 0}, {"gang: {minCount: 0}", 0}}) {
    TestCluster cluster(default_config);
    cluster.apply(node_yaml("a", "cpu: 1") + workload_yaml(policy) + replica_yaml("only", 2));
    EXPECT_EQ(count_fate(cluster, Fate::Bound), bound) << policy;
  }
}

}  // namespace
}  // namespace scoria::host
