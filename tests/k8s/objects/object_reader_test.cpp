#include "k8s/objects/object_reader.hpp"

#include <gmock/gmock.h>

#include "base/file_formats.hpp"

namespace scoria::host {
namespace {

using testing::ElementsAre;

constexpr std::string_view volcano = "scheduling.volcano.sh/v1beta1";

Document document(std::string_view members, std::string_view metadata = "") {
  return read_yaml_values(concat("{metadata: {name: a, ", metadata, "}, ", members, "}")).at(0).document;
}

class Reading : public testing::Test {
 protected:
  template <typename Object>
  Object read(std::string_view api_version, std::string_view kind, const Document& object) {
    std::vector<Change> changes;
    reader.read(*reader.find(api_version, kind), object, changes);
    return std::get<Object>(changes.at(0));
  }

  PodObject pod(std::string_view spec, std::string_view metadata = "", std::string_view status = "") {
    return read<PodObject>(
        "v1", "Pod",
        document(concat("spec: {<<: {containers: [{}]}, ", spec, "}, status: {", status, "}"), metadata));
  }

  std::string spelled(Amounts amounts) const {
    std::string words;
    for (const auto [resource, quantity] : amounts) {
      words += concat(words.empty() ? "" : " ", resources.name(resource), "=",
                      resources.format(resource, quantity));
    }
    return words;
  }

  std::string request(std::string_view spec, std::string_view status = "") {
    return spelled(pod(spec, "", status).request);
  }

  std::string pod_error(std::string_view spec, std::string_view metadata = "") {
    try {
      pod(spec, metadata);
    } catch (const ObjectError& error) {
      return error.what();
    }
    return "no error";
  }

  ResourceTable resources;
  ObjectReader reader{resources, {}};
};

std::string container(std::string_view requests, std::string_view rest = "") {
  return concat("{resources: {requests: {", requests, "}}, ", rest, "},");
}

std::string sidecar(std::string_view requests) {
  return container(requests, "restartPolicy: Always");
}

TEST_F(Reading, RequestsComeFromLimitsOneResourceAtATime) {
  EXPECT_EQ(request("containers: [{resources: {requests: {cpu: 1, memory: 0}, limits: {cpu: 2, memory: 1Gi, "
                    "a.io/b: 3}}}]"),
            "cpu=1 pods=1 a.io/b=3");
  EXPECT_EQ(request(""), "pods=1");
}

TEST_F(Reading, InitContainersCountWithTheSidecarsBeforeThem) {
  const std::string main =
      concat("containers: [", container("cpu: 1, memory: 1Gi"), container("cpu: 1"), "], ");
  const auto with = [&](const std::string& init) {
    return request(concat(main, "initContainers: [", init, "]"));
  };
  EXPECT_EQ(with(container("cpu: 5") + container("cpu: 4, memory: 1Mi")), "cpu=5 memory=1Gi pods=1");
  EXPECT_EQ(with(sidecar("cpu: 2") + container("cpu: 5")), "cpu=7 memory=1Gi pods=1");
  EXPECT_EQ(with(container("cpu: 5") + sidecar("cpu: 2")), "cpu=5 memory=1Gi pods=1");
  EXPECT_EQ(with(container("cpu: 5") + sidecar("cpu: 4")), "cpu=6 memory=1Gi pods=1");
}

TEST_F(Reading, PodLevelResourcesReplaceTheContainersAndOverheadComesLast) {
  const std::string main = concat("containers: [", container("cpu: 1, a.io/b: 1"), "], ");
  EXPECT_EQ(request(main + "resources: {requests: {cpu: 3, a.io/b: 9}}, overhead: {cpu: 250m}"),
            "cpu=3250m pods=1 a.io/b=1");
  EXPECT_EQ(request(main + "resources: {limits: {cpu: 4, memory: 2Gi}}"), "cpu=1 memory=2Gi pods=1 a.io/b=1");
}

TEST_F(Reading, ValuesRoundToThousandthsAndOnlyTheTotalToUnits) {
  const std::string tiny = container("cpu: 100u, memory: 400m");
  EXPECT_EQ(request(concat("containers: [", tiny, tiny, tiny, "]")), "cpu=3m memory=2 pods=1");
  const std::string huge = container("memory: 3Ei");
  EXPECT_EQ(request(concat("containers: [", huge, huge, "]")), "memory=6Ei pods=1");
  EXPECT_EQ(pod(concat("containers: [", huge, huge, huge, "]")).request[SCORIA_MEMORY],
            Quantity::unlimited());
}

TEST_F(Reading, AResizedContainerCountsTheLargestOfItsFigures) {
  const std::string spec = concat("containers: [", container("cpu: 8, memory: 1Gi", "name: c"), "], ");
  const std::string status =
      "containerStatuses: [{name: c, resources: {requests: {cpu: 1, memory: 3Gi}}, allocatedResources: {cpu: "
      "2}}], ";
  EXPECT_EQ(request(spec + "nodeName: a", status), "cpu=8 memory=3Gi pods=1");
  EXPECT_EQ(
      request(spec + "nodeName: a", status + "conditions: [{type: PodResizePending, reason: Infeasible}]"),
      "cpu=2 memory=3Gi pods=1");
  EXPECT_EQ(request(spec + "nodeName: a", "containerStatuses: [{name: c, allocatedResources: {cpu: 9}}]"),
            "cpu=9 memory=1Gi pods=1");
}

TEST_F(Reading, SoDoAResizedInitContainerAndAResizedPod) {
  const std::string spec = concat("nodeName: a, containers: [", container("cpu: 1", "name: c"), "], ");
  EXPECT_EQ(request(concat(spec, "initContainers: [", container("cpu: 2", "name: i"), "]"),
                    "initContainerStatuses: [{name: i, resources: {requests: {cpu: 5}}}]"),
            "cpu=5 pods=1");
  const std::string held = "allocatedResources: {cpu: 3}, resources: {requests: {cpu: 4}}, ";
  EXPECT_EQ(request(spec, held), "cpu=4 pods=1");
  EXPECT_EQ(request(spec + "resources: {requests: {cpu: 2}}", held), "cpu=4 pods=1");
  EXPECT_EQ(request(spec + "resources: {requests: {cpu: 9}}",
                    held + "conditions: [{type: PodResizePending, reason: Deferred}]"),
            "cpu=9 pods=1");
  EXPECT_EQ(request(spec + "resources: {requests: {cpu: 9}}",
                    held + "conditions: [{type: PodResizePending, reason: Infeasible}]"),
            "cpu=4 pods=1");
}

TEST_F(Reading, BadFieldsAreNamed) {
  EXPECT_EQ(pod_error("overhead: {cpu: -1m}"),
            R"(Pod default/a: spec.overhead.cpu: "-1m" is not zero or more)");
  EXPECT_EQ(pod_error("overhead: {a.io/b: 0.5}"),
            "Pod default/a: spec.overhead.a.io/b: 0.5 is not a whole number");
  EXPECT_EQ(pod_error("containers: {name: c}"), "Pod default/a: spec.containers: an object is not a list");
  EXPECT_EQ(pod_error("containers: []"), "Pod default/a: spec: a pod needs at least one entry in containers");
  EXPECT_EQ(pod_error("priority: 3000000000"),
            "Pod default/a: spec.priority: 3000000000 is not a whole number of 32 bits");
  EXPECT_EQ(pod_error("", "labels: {gpu: yes}"),
            "Pod default/a: metadata.labels.gpu: true is not a string; put it in quotes");
}

TEST_F(Reading, APodGetsTheDefaultsOfTheApiServer) {
  const PodObject plain = pod("");
  EXPECT_EQ(plain.meta.namespace_name, "default");
  EXPECT_EQ(plain.meta.uid, "Pod:default:a");
  EXPECT_EQ(plain.scheduler_name, "default-scheduler");
  EXPECT_EQ(plain.grace_period, 30'000);
  EXPECT_EQ(plain.priority, std::nullopt);
  EXPECT_TRUE(plain.preemptable);
  EXPECT_EQ(plain.rules, RuleSet());
}

TEST_F(Reading, APodHasItsState) {
  const std::string spec =
      "initContainers: [{name: i}, {name: s, restartPolicy: Always}], terminationGracePeriodSeconds: 5, "
      "schedulingGates: [{name: g}], preemptionPolicy: Never, priority: -3";
  const PodObject read =
      pod(spec,
          "deletionTimestamp: '1970-01-01T00:00:09Z', annotations: {volcano.sh/task-spec: worker}, "
          "labels: {volcano.sh/task-spec: other, volcano.sh/preemptable: maybe}",
          "phase: Unknown, initContainerStatuses: [{name: i, state: {terminated: {exitCode: 0}}}]");
  EXPECT_THAT(read.containers, ElementsAre(ContainerKind::Init, ContainerKind::Sidecar, ContainerKind::Main));
  EXPECT_TRUE(read.initialized && read.gated && read.never_preempts && !read.preemptable);
  EXPECT_EQ(read.phase, PodPhase::Running);
  EXPECT_EQ(read.deletion_time, 9000);
  EXPECT_EQ(read.grace_period, 5000);
  EXPECT_EQ(read.priority, -3);
  EXPECT_EQ(read.role, "worker");
  EXPECT_FALSE(
      pod(spec, "", "initContainerStatuses: [{name: i, state: {terminated: {exitCode: 1}}}]").initialized);
}

TEST_F(Reading, OnlyHardRulesAreListed) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {"nodeSelector: {a: b}", SCORIA_RULE_NODE_AFFINITY},
      {"affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}}",
       SCORIA_RULE_NODE_AFFINITY},
      {"affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{}]}}", ""},
      {"affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{}]}}",
       SCORIA_RULE_POD_AFFINITY},
      {"affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{}]}}", ""},
      {"containers: [{ports: [{containerPort: 80}]}]", ""},
      {"containers: [{ports: [{containerPort: 80, hostPort: 80}]}]", SCORIA_RULE_HOST_PORTS},
      {"containers: [{ports: [{containerPort: 80}]}], hostNetwork: true", SCORIA_RULE_HOST_PORTS},
      {"topologySpreadConstraints: [{whenUnsatisfiable: DoNotSchedule}]", SCORIA_RULE_TOPOLOGY_SPREAD},
      {"topologySpreadConstraints: [{whenUnsatisfiable: ScheduleAnyway}]", ""},
      {"volumes: [{persistentVolumeClaim: {claimName: c}}]", SCORIA_RULE_VOLUMES},
      {"volumes: [{ephemeral: {}}]", SCORIA_RULE_VOLUMES},
      {"volumes: [{emptyDir: {}}]", ""},
      {"resourceClaims: [{name: c}]", SCORIA_RULE_RESOURCE_CLAIMS},
  };
  for (const auto& [spec, rule] : cases) EXPECT_EQ(pod(spec).rules.first_beyond({}), rule) << spec;

  const std::string tier = "annotations: {volcano.sh/network-topology-highest-tier: '1', ";
  EXPECT_TRUE(pod("", tier + "}").rules.has(Rule::NetworkTopology));
  EXPECT_FALSE(pod("", tier + "volcano.sh/network-topology-mode: soft}").rules.has(Rule::NetworkTopology));

  const std::string policy = "annotations: {volcano.sh/numa-topology-policy: ";
  EXPECT_TRUE(pod("", policy + "best-effort}").rules.has(Rule::NumaPolicy));
  EXPECT_FALSE(pod("", policy + "none}").rules.has(Rule::NumaPolicy));
}

TEST_F(Reading, APodFindsItsGroup) {
  const auto group = [&](const std::string& metadata) {
    const PodObject read = pod("", "uid: u, " + metadata);
    return std::tuple(read.group_name, read.group_api, read.group_is_implicit);
  };
  const std::string label = "labels: {scheduling.x-k8s.io/pod-group: co}, ";
  const std::string names_implicit = "annotations: {scheduling.k8s.io/group-name: podgroup-u}";
  EXPECT_EQ(group(""), std::tuple("podgroup-u", GroupApi::Volcano, true));
  EXPECT_EQ(group(names_implicit), std::tuple("podgroup-u", GroupApi::Volcano, true));
  EXPECT_EQ(group("ownerReferences: [{uid: x}, {uid: o, controller: true}]"),
            std::tuple("podgroup-o", GroupApi::Volcano, true));
  EXPECT_EQ(group(label + names_implicit), std::tuple("co", GroupApi::Coscheduling, false));
  EXPECT_EQ(group(label + "annotations: {scheduling.k8s.io/group-name: g}"),
            std::tuple("g", GroupApi::Volcano, false));
}

TEST_F(Reading, OnlyFourKindsOfOwnerSizeAGang) {
  const auto owned_by = [&](std::string_view kind) {
    return pod("", concat("ownerReferences: [{uid: o, controller: true, ", kind, "}]"));
  };
  EXPECT_TRUE(owned_by("apiVersion: batch/v1, kind: Job").owner_sizes_gang);
  EXPECT_FALSE(owned_by("apiVersion: batch.volcano.sh/v1alpha1, kind: Job").owner_sizes_gang);
  EXPECT_TRUE(owned_by("apiVersion: v1, kind: Pod").owner_is_pod);
  for (const auto& [written, size] :
       {std::pair("4", 4), {"0", 0}, {"-2", 1}, {"many", 1}, {"3000000000", 1}}) {
    const Document owner =
        document("", concat("annotations: {", keys::group_min_member, ": '", written, "'}"));
    EXPECT_EQ(read<OwnerObject>("apps/v1", "DaemonSet", owner).min_member, size) << written;
  }
}

TEST_F(Reading, Nodes) {
  const auto plain = read<NodeObject>(
      "v1", "Node",
      document("spec: {taints: [{effect: PreferNoSchedule}]}, status: {capacity: {cpu: 4, a.io/b: 0}}",
               "namespace: x"));
  EXPECT_EQ(spelled(plain.allocatable), "cpu=4 a.io/b=0");
  EXPECT_EQ(plain.meta.namespace_name, "");
  EXPECT_TRUE(plain.ready);
  EXPECT_EQ(plain.rules, RuleSet());

  const auto down = read<NodeObject>(
      "v1", "Node",
      document("spec: {unschedulable: true, taints: [{effect: NoExecute}]}, status: {capacity: {cpu: 4}, "
               "allocatable: {cpu: 3}, conditions: [{type: Ready, status: Unknown}]}"));
  EXPECT_EQ(spelled(down.allocatable), "cpu=3");
  EXPECT_TRUE(!down.ready && down.cordoned && down.rules.has(Rule::Cordon) && down.rules.has(Rule::Taints));
}

TEST_F(Reading, Queues) {
  const auto queue = read<QueueObject>(
      volcano, "Queue",
      document("spec: {weight: 0, dequeueStrategy: fifo, capability: {cpu: 0, memory: 1Gi, a.io/b: 0}, "
               "deserved: {cpu: 0}, "
               "guarantee: {resource: {cpu: 1}}, affinity: {nodeGroupAntiAffinity: "
               "{requiredDuringSchedulingIgnoredDuringExecution: [g]}}}, status: {state: Closing}"));
  EXPECT_EQ(spelled(queue.capability), "memory=1Gi a.io/b=0");
  EXPECT_EQ(spelled(queue.deserved), "cpu=0");
  EXPECT_EQ(spelled(queue.guarantee), "cpu=1");
  EXPECT_EQ(queue.weight, 1);
  EXPECT_TRUE(queue.fifo && queue.reclaimable && !queue.open && queue.rules.has(Rule::NodeGroups));
  EXPECT_TRUE(read<QueueObject>(volcano, "Queue", document("")).open);
}

TEST_F(Reading, Groups) {
  const auto group = read<GroupObject>(
      volcano, "PodGroup",
      document(
          "spec: {queue: q, minMember: 3, minTaskMember: {ps: 1}, networkTopology: {highestTierAllowed: 0}, "
          "minResources: {cpu: 2, count/pods: 3, requests.cpu: 2, limits.cpu: 4}}, status: {phase: "
          "Inqueue}"));
  EXPECT_EQ(spelled(group.min_resources), "cpu=2");
  EXPECT_EQ(std::tie(group.queue_name, group.min_member, group.phase),
            std::tuple("q", 3, GroupPhase::Inqueue));
  EXPECT_THAT(group.role_minimums, ElementsAre(testing::Pair("ps", 1)));
  EXPECT_TRUE(group.rules.has(Rule::NetworkTopology) && !group.rules.has(Rule::Subgroups));

  const auto other = read<GroupObject>("scheduling.x-k8s.io/v1alpha1", "PodGroup",
                                       document("spec: {minMember: 2}, status: {phase: Scheduling}"));
  EXPECT_EQ(std::tie(other.api, other.min_member), std::tuple(GroupApi::Coscheduling, 2));
}

TEST_F(Reading, LenientlyABrokenQueueKeepsItsPlace) {
  const Document broken = document("spec: {parent: p, capability: {cpu: lots}}");
  std::vector<Change> changes;
  EXPECT_THROW(reader.read(*reader.find(volcano, "Queue"), broken, changes), ObjectError);
  EXPECT_TRUE(reader.read_leniently(*reader.find(volcano, "Queue"), broken, changes));
  reader.read_leniently(*reader.find(volcano, "PodGroup"), document("spec: {minMember: -1}"), changes);
  ASSERT_EQ(changes.size(), 2);
  EXPECT_EQ(std::get<QueueObject>(changes[0]).parent, "p");
  EXPECT_EQ(std::get<QueueObject>(changes[0]).problem, R"(spec.capability.cpu: "lots" is not a quantity)");
  EXPECT_EQ(std::get<GroupObject>(changes[1]).problem, "spec.minMember: -1 is not zero or more");
}

TEST_F(Reading, AKindCanBeBuiltInAndObserved) {
  const std::vector<ApiKind> asked = {{"apps/v1", "StatefulSet", "statefulsets"},
                                      {"v1", "ResourceQuota", "resourcequotas"}};
  ObjectReader observing(resources, asked);
  const ReadKind& set = *observing.find("apps/v1", "StatefulSet");
  EXPECT_EQ(observing.kinds().size(), reader.kinds().size() + 1);
  EXPECT_TRUE(reader.find("apps/v1", "StatefulSet")->metadata_only);
  EXPECT_FALSE(set.metadata_only);

  std::vector<Change> changes;
  observing.read(set, document(""), changes);
  ObjectReader::remove(set, "", "a", "", changes);
  observing.read(*observing.find("v1", "ResourceQuota"), document(""), changes);
  ASSERT_EQ(changes.size(), 5);
  EXPECT_EQ(std::get<OwnerObject>(changes[0]).uid, std::get<OwnerGone>(changes[2]).uid);
  EXPECT_TRUE(std::get<ObservedObject>(changes[1]).document.root());
  EXPECT_FALSE(std::get<ObservedObject>(changes[3]).document.root());
  EXPECT_EQ(std::get<ObservedObject>(changes[4]).namespace_name, "default");
}

}  // namespace
}  // namespace scoria::host
