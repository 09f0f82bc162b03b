// Pods, groups and budgets that are very large: those that wait are told the limit, and those that run count.
#include "plugins/rules/manifests.hpp"
#include "repeated.hpp"

namespace scoria::host {
namespace {

std::string hard(std::string_view side, std::string_view terms) {
  return concat("affinity: {", side, ": {requiredDuringSchedulingIgnoredDuringExecution: [", terms, "]}}");
}

std::string on_nodes(std::string_view terms) {
  return concat(
      "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [",
      terms, "]}}}");
}

std::string with_ports(std::string_view ports) {
  return concat("initContainers: [{name: side, restartPolicy: Always, ports: [", ports, "]}]");
}

class LargePods : public Zones {
 protected:
  LargePods() : Zones(config_with({"nodeorder", "volumes", "dra", "pdb"})) {}

  /// Empty if the pod is placed.
  std::string reason_of(std::string_view metadata, std::string_view spec,
                        std::string_view limits = "cpu: 1") {
    const std::string name = concat("p", ++serial);
    given(cluster, pod_yaml(name, limits, metadata, spec));
    const PodOutcome outcome = cluster.result(name);
    cluster.remove_pod(name);
    return outcome.node.empty() ? outcome.reason : "";
  }

  int serial = 0;
};

TEST_F(LargePods, OnePastALimitWaitsAndSaysWhich) {
  struct Case {
    std::string spec;  ///< The items go in place of its @.
    std::string item;
    int most;
    std::string words;
  };
  const std::string terms = "33 pod affinity terms and spread constraints, and the limit is 32";
  const std::string on_labels =
      "1025 requirements in its node selector and node affinity, and the limit is 1024";
  for (const auto& [spec, item, most, words] : std::vector<Case>{
           {"initContainers: [@]", "{name: i#}", 255, "257 containers, and the limit is 256"},
           {"tolerations: [@]", "{key: k#}", 256, "257 tolerations, and the limit is 256"},
           {"nodeSelector: {@}", "k#: v", 1024, on_labels},
           {on_nodes("@"), "{matchExpressions: [{key: k#, operator: Exists}]}", 1024, on_labels},
           {"affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [@]}}", "{weight: 1}",
            1024, on_labels},
           {hard("podAffinity", "@"), term("a#", "zone"), 32, terms},
           {"affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [@]}}",
            concat("{podAffinityTerm: ", term("a#", "zone"), "}"), 32, terms},
           {"topologySpreadConstraints: [@]", term("a", "k#", "maxSkew: 1"), 32, terms},
           {hard("podAntiAffinity", "{topologyKey: zone, labelSelector: {matchLabels: {@}}}"), "k#: v", 128,
            "129 requirements in its pod affinity terms and spread constraints, and the limit is 128"},
           {"volumes: [@]", "{name: v#, persistentVolumeClaim: {claimName: c#}}", 256,
            "257 volume claims, and the limit is 256"},
           {"resourceClaims: [@]", "{name: c#, resourceClaimName: c#}", 64,
            "65 resource claims, and the limit is 64"},
       }) {
    const auto filled = std::string(spec).replace(spec.find('@'), 1, repeated(most, item));
    EXPECT_THAT(reason_of("", filled), testing::Not(HasSubstr("limit"))) << spec;
    const auto overfilled = std::string(spec).replace(spec.find('@'), 1, repeated(most + 1, item));
    EXPECT_EQ(reason_of("", overfilled), "the pod has " + words);
  }
  EXPECT_EQ(reason_of(concat("labels: {", repeated(1025, "k#: v"), "}"), ""),
            "the pod has 1025 labels, and the limit is 1024");
}

TEST_F(LargePods, ValuesAndNamespacesHaveNoLimit) {
  const std::string hosts = concat("values: [", repeated(3000, "z#"), "a2, ", repeated(3000, "a-#"), "]}]}");
  EXPECT_EQ(fitting("", on_nodes("{matchExpressions: [{key: host, operator: In, " + hosts)), "a2");
  run("db", "b1", app("db"));
  const std::string homes = concat("namespaces: [", repeated(3000, "z#"), "default, a]");
  EXPECT_EQ(fitting("", hard("podAffinity", term("db", "zone", homes))), "b1");
}

TEST_F(LargePods, EveryTermOfARunningPodHolds) {
  EXPECT_EQ(fitting(app("x7"), "nodeSelector: {zone: a}"), "a1 a2");
  run("shy", "a1", "",
      hard("podAntiAffinity", repeated(1000, term("x#", "host")) + repeated(1000, term("y#", "zone")) +
                                  repeated(1000, "{topologyKey: k#, labelSelector: {}}")));
  EXPECT_EQ(fitting(app("x7"), "nodeSelector: {zone: a}"), "a2");
  EXPECT_EQ(fitting(app("y999"), "nodeSelector: {zone: a}"), "");
  EXPECT_EQ(fitting(app("z"), "nodeSelector: {zone: a}"), "a1 a2");
  cluster.remove_pod("shy");
  EXPECT_EQ(fitting(app("y999"), "nodeSelector: {zone: a}"), "a1 a2");
}

TEST_F(LargePods, RememberedTermsFollowLabelsOwnersAndNodes) {
  const auto shunning = [](std::string_view key) {
    return hard("podAntiAffinity", concat("{topologyKey: zone, labelSelector: {matchExpressions: [{key: ",
                                          key, ", operator: Exists}]}}"));
  };
  run("first", "a1", "", shunning("x"));
  EXPECT_EQ(fitting("labels: {y: v}"), "a1 a2 b1 bare");
  EXPECT_EQ(fitting("labels: {x: v}"), "b1 bare");
  run("second", "b1", "", shunning("x"));
  EXPECT_EQ(fitting("labels: {x: v}"), "bare");
  run("third", "b1", "", shunning("y"));
  EXPECT_EQ(fitting("labels: {y: v}"), "a1 a2 bare");
  cluster.apply(node_yaml("a2", "cpu: 4", "labels: {zone: b}"));
  EXPECT_EQ(fitting("labels: {y: v}"), "a1 bare");
  cluster.remove_pod("third");
  EXPECT_EQ(fitting("labels: {y: v}"), "a1 a2 b1 bare");
}

TEST_F(LargePods, ARunningPodPastALimitHoldsItsRoom) {
  const std::string side = "{name: side, restartPolicy: Always, resources: {limits: {cpu: 1}}}, ";
  const std::string last = "{name: last, resources: {limits: {cpu: 2500m}}}";
  given(cluster,
        pod_yaml("wide", "cpu: 1", "",
                 concat("nodeName: b1, initContainers: [", side, repeated(1000, "{name: i#}"), last, "]")));
  EXPECT_THAT(reason_of("", "nodeSelector: {zone: b}", "cpu: 501m"), HasSubstr("less than 501m cpu free"));
  EXPECT_EQ(reason_of("", "nodeSelector: {zone: b}", "cpu: 500m"), "");
}

TEST_F(LargePods, HostPortsHaveNoLimit) {
  run("server", "b1", "", with_ports(repeated(2000, "{hostPort: #, hostIP: 10.0.0.1}", 1)));
  const std::string others =
      repeated(2000, "{hostPort: #, hostIP: 10.0.0.2}", 1) + "{hostPort: 7, protocol: UDP}, ";
  EXPECT_EQ(fitting("", "nodeSelector: {zone: b}, " + with_ports(others)), "b1");
  for (const char* taken : {"{hostPort: 7}", "{hostPort: 7, hostIP: 10.0.0.1}"})
    EXPECT_EQ(fitting("", "nodeSelector: {zone: b}, " + with_ports(others + taken)), "") << taken;
}

TEST_F(LargePods, CardIdsHaveNoLimitAndModelsHaveOne) {
  cluster.apply(sharing_node_yaml("g", 1));
  const auto choosing = [this](std::string_view key, const std::string& list) {
    return reason_of(concat("annotations: {nvidia.com/", key, ": '", list, "'}"), "", "nvidia.com/gpu: 1");
  };
  EXPECT_EQ(choosing("use-gpuuuid", repeated(3000, "z#") + "g-0"), "");
  EXPECT_EQ(choosing("use-gputype", repeated(63, "z#") + "A10"), "");
  EXPECT_THAT(choosing("use-gputype", repeated(64, "z#") + "A10"),
              HasSubstr("lists 65 models, and the limit is 64"));
}

TEST_F(LargePods, TheSelectorsOfVolumeClaimsHaveALimit) {
  cluster.apply(
      concat("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, volumeBindingMode: "
             "WaitForFirstConsumer}\n",
             "---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}, spec: "
             "{storageClassName: late, selector: {matchLabels: {",
             repeated(257, "k#: v"), "}}}}\n"));
  EXPECT_THAT(reason_of("", "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]"),
              HasSubstr("past the limit of 256 requirements"));
}

TEST_F(LargePods, SubgroupPoliciesHaveALimit) {
  cluster.apply(
      group_yaml("g", concat("minMember: 1, subGroupPolicy: [", repeated(2100, "{name: s#}"), "]")));
  EXPECT_THAT(reason_of(in_group("g"), ""), HasSubstr("subGroupPolicy has more than the limit of 4096"));
}

TEST_F(LargePods, ABudgetPastTheLimitCoversItsWholeNamespace) {
  const auto budget = [](int requirements) {
    return concat(
        "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {maxUnavailable: "
        "0, selector: {matchLabels: {",
        repeated(requirements, "k#: v"), "}}}}\n");
  };
  given(cluster, pod_yaml("low", "cpu: 4", "", "nodeName: b1") + budget(129));
  EXPECT_THAT(Effect(cluster, pod_yaml("new", "cpu: 1", "", "priority: 9, nodeSelector: {zone: b}")).evicted,
              IsEmpty());
  EXPECT_THAT(Effect(cluster, budget(128)).evicted, ElementsAre("low"));
}

}  // namespace
}  // namespace scoria::host
