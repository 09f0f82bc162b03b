#include <gmock/gmock.h>

#include "base/input_error.hpp"
#include "base/json/reader.hpp"
#include "support/test_cluster.hpp"
#include "tools/simulate/manifest_sources.hpp"

namespace scoria::host {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view config = R"(plugin = [{name = "priority"}, {name = "gang"}])";
constexpr std::string_view gang_of_three = "annotations: {scheduling.volcano.sh/group-min-member: '3'}";
constexpr std::string_view one_cpu_template =
    "template: {spec: {schedulerName: scoria, containers: [{resources: {limits: {cpu: 1}}}]}}";

std::string workload(std::string_view kind, std::string_view name, std::string_view spec,
                     std::string_view metadata = "", std::string_view status = "") {
  return concat("---\n{apiVersion: ", kind == "Job" ? "batch" : "apps", "/v1, kind: ", kind,
                ", metadata: {name: ", name, ", ", metadata, "}, spec: {", one_cpu_template, ", ", spec,
                "}, status: {", status, "}}\n");
}

std::string owned_by(std::string_view kind, std::string_view name) {
  return concat("ownerReferences: [{apiVersion: ", kind == "Job" ? "batch" : "apps", "/v1, kind: ", kind,
                ", name: ", name, ", uid: uid-", name, ", controller: true}], ");
}

std::string with_phase(std::string pod, std::string_view phase) {
  return pod.insert(pod.rfind('}'), concat(", status: {phase: ", phase, "}"));
}

class Simulating : public testing::Test {
 protected:
  /// Each pod as "name state".
  std::vector<std::string> run(const std::string& yaml) {
    cluster.apply(yaml);
    cluster.simulation().run();
    std::vector<std::string> pods;
    for (const PodOutcome& pod : cluster.simulation().outcome().pods)
      pods.push_back(concat(pod.name, " ", name_of(pod.fate)));
    return pods;
  }

  static std::string error_of(const std::string& yaml) {
    try {
      TestCluster(config).apply(yaml);
    } catch (const InputError& error) {
      return error.what();
    }
    return "no error";
  }

  TestCluster cluster{config};
  const std::string node = node_yaml("a", "cpu: 100");
};

TEST_F(Simulating, WorkloadsBecomePods) {
  EXPECT_THAT(run(node + workload("Deployment", "d", "replicas: 2") + workload("ReplicaSet", "r", "") +
                  workload("StatefulSet", "s", "ordinals: {start: 5}") +
                  workload("Deployment", "none", "replicas: 0") +
                  workload("Job", "j", "parallelism: 5, completions: 4", "", "succeeded: 2") +
                  workload("Job", "paused", "suspend: true") +
                  workload("Job", "over", "", "", "conditions: [{type: Failed, status: 'True'}]")),
              ElementsAre("d-0 bound", "d-1 bound", "r-0 bound", "s-5 bound", "j-0 bound", "j-1 bound"));
}

TEST_F(Simulating, ADeploymentsAnnotationMakesAGang) {
  EXPECT_THAT(run(node_yaml("a", "cpu: 2") + workload("Deployment", "d", "replicas: 3", gang_of_three)),
              ElementsAre("d-0 pending", "d-1 pending", "d-2 pending"));
  EXPECT_THAT(run(node_yaml("b", "cpu: 1")), ElementsAre("d-0 bound", "d-1 bound", "d-2 bound"));
}

TEST_F(Simulating, PodsOfTheInputStandForReplicas) {
  EXPECT_THAT(run(node + pod_yaml("d-1", "", "", "nodeName: a") + workload("Deployment", "d", "replicas: 2") +
                  pod_yaml("s-0", "", owned_by("StatefulSet", "s"), "nodeName: a") +
                  workload("StatefulSet", "s", "replicas: 2")),
              ElementsAre("d-1 running", "d-0 bound", "s-0 running", "s-1 bound"));
  EXPECT_EQ(cluster.pod("s-1").job, cluster.pod("s-0").job);
}

TEST_F(Simulating, ADumpGetsOnlyThePodsThatItLacks) {
  const auto replica_set = [](std::string_view name, std::string_view revision) {
    return workload("ReplicaSet", name, "replicas: 3",
                    concat(owned_by("Deployment", "d"), "uid: uid-", name,
                           ", annotations: {deployment.kubernetes.io/revision: '", revision, "'}"));
  };
  EXPECT_THAT(run(node + workload("Deployment", "d", "replicas: 3", "uid: uid-d") + replica_set("new", "10") +
                  replica_set("old", "9") + pod_yaml("x", "", owned_by("ReplicaSet", "old"), "nodeName: a") +
                  pod_yaml("y", "", owned_by("ReplicaSet", "new"), "nodeName: a") +
                  with_phase(pod_yaml("z", "", owned_by("ReplicaSet", "new"), "nodeName: a"), "Failed")),
              ElementsAre("d-0 bound", "x running", "y running"));
  EXPECT_EQ(cluster.pod("d-0").job, cluster.pod("y").job);
}

TEST_F(Simulating, ADeploymentKnowsItsPodsWithoutTheReplicaSet) {
  EXPECT_THAT(run(node + workload("Deployment", "d", "replicas: 3", gang_of_three) +
                  pod_yaml("x", "", owned_by("ReplicaSet", "d-5f7") + "labels: {pod-template-hash: 5f7}",
                           "nodeName: a")),
              ElementsAre("d-0 bound", "d-1 bound", "x running"));
  EXPECT_EQ(cluster.pod("x").job->min_member, 3);
}

TEST_F(Simulating, WorkloadsOfOneNameKeepAllTheirPods) {
  EXPECT_THAT(run(node + workload("Deployment", "w", "") + workload("Job", "w", "")),
              ElementsAre("w-0 bound", "w-1 bound"));
}

TEST_F(Simulating, ClaimTemplatesGiveAPodVolumes) {
  cluster.apply(workload("StatefulSet", "s", "volumeClaimTemplates: [{metadata: {name: data}}]"));
  EXPECT_EQ(to_json(cluster.pod("s-0").object.meta.document.root()["spec"]["volumes"]),
            R"([{"name":"data","persistentVolumeClaim":{"claimName":"data-s-0"}}])");
}

TEST_F(Simulating, AVolcanoJobBecomesItsGroupAndPods) {
  EXPECT_THAT(run(node + R"(---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: v}
spec:
  minAvailable: 3
  tasks:
  - {name: work, replicas: 3, minAvailable: 1, template: {spec: {containers: [{resources: {limits: {cpu: 2}}}]}}}
  - {name: ps, replicas: 1, template: {spec: {containers: [{resources: {limits: {cpu: 10}}}]}}}
)"),
              ElementsAre("v-work-0 bound", "v-work-1 bound", "v-work-2 bound", "v-ps-0 bound"));
  const GroupObject& group = *cluster.job("v").group;
  EXPECT_EQ(group.min_member, 3);
  EXPECT_THAT(group.role_minimums, ElementsAre(testing::Pair("work", 1), testing::Pair("ps", 1)));
  EXPECT_EQ(cluster.amount(group.min_resources, "cpu"), "14");
  EXPECT_EQ(cluster.pod("v-ps-0").object.role, "ps");
}

TEST_F(Simulating, ALaterObjectReplacesAnEarlierOne) {
  EXPECT_THAT(run(node_yaml("a", "cpu: 1") + pod_yaml("p", "cpu: 500", "uid: one") +
                  workload("Deployment", "d", "replicas: 9") + node + pod_yaml("p", "cpu: 5", "uid: two") +
                  workload("Deployment", "d", "")),
              ElementsAre("p bound", "d-0 bound"));
  EXPECT_THAT(run(pod_yaml("p", "cpu: 99", "uid: three") + workload("Deployment", "d", "")),
              ElementsAre("p bound", "d-0 bound"));
}

TEST_F(Simulating, ObjectsWithoutATimestampAreYoungestInInputOrder) {
  EXPECT_THAT(run(node_yaml("a", "cpu: 2") + pod_yaml("first", "cpu: 1") + group_yaml("g", "minMember: 1") +
                  pod_yaml("second", "cpu: 1", in_group("g")) +
                  pod_yaml("dated", "cpu: 1", "creationTimestamp: 2030-01-01T00:00:00Z")),
              ElementsAre("first bound", "second pending", "dated bound"));
  EXPECT_EQ(format_time(cluster.simulation().cluster().now()), "2030-01-01T00:00:00Z");
}

TEST_F(Simulating, ReportsPodsThatAreNotItsToPlace) {
  EXPECT_THAT(run(node_yaml("a", "cpu: 2") + pod_yaml("other", "", "", "schedulerName: null") +
                  pod_yaml("placed", "cpu: 1", "", "schedulerName: x, nodeName: a") +
                  pod_yaml("leaving", "cpu: 1", "deletionTimestamp: 2026-01-01T00:00:30Z", "nodeName: a") +
                  with_phase(pod_yaml("done", "cpu: 1", "", "nodeName: a"), "Succeeded") +
                  pod_yaml("ours", "cpu: 1")),
              ElementsAre("other pending", "placed running", "leaving running", "ours pending"));
  EXPECT_THAT(cluster.result("other").reason, HasSubstr("schedulerName is default-scheduler"));
  EXPECT_THAT(cluster.result("ours").reason, testing::Not(testing::IsEmpty()));
}

TEST_F(Simulating, CanBeDrivenStepByStep) {
  cluster.answers_binds = false;
  cluster.apply(node_yaml("a", "cpu: 1") + pod_yaml("p", "cpu: 1") + pod_yaml("q", "cpu: 1"));
  const std::vector<Decision> decisions = cluster.settle();
  ASSERT_EQ(decisions.size(), 1);
  EXPECT_EQ(cluster.pod("p").state(), PodState::Binding);
  cluster.simulation().answer(decisions.front());
  EXPECT_EQ(cluster.pod("p").state(), PodState::Bound);

  cluster.remove_pod("p");
  cluster.settle();
  EXPECT_FALSE(cluster.has_pod("p"));
  EXPECT_EQ(cluster.result("q").node, "a");
}

TEST_F(Simulating, SkipsKindsThatNothingUses) {
  EXPECT_THAT(run("kind: Kustomization\n---\n{apiVersion: rabbitmq.com/v1beta1, kind: Queue, spec: 1}\n" +
                  pod_yaml("p", "")),
              ElementsAre("p pending"));
}

TEST_F(Simulating, RefusesAKnownKindWithASlip) {
  EXPECT_EQ(error_of("kind: Deployment\napiVersion: apps/v2\nmetadata: {name: d}"),
            R"(test.yaml:2: Deployment d: apiVersion: "apps/v2" is not apps/v1)");
  EXPECT_EQ(error_of("kind: Node"), "test.yaml:1: Node: apiVersion is missing; it should be v1");
  EXPECT_THAT(error_of("apiVersion: v1\nkind: 'Pod '"), HasSubstr(R"(kind: "Pod " is not a kind)"));
  EXPECT_EQ(error_of("apiVersion: v1\nkind: pod"), "test.yaml:2: pod: kind: it is spelled Pod");
  EXPECT_THAT(error_of("{apiVersion: scheduling.volcano.io/v1beta1, kind: Queue}"),
              HasSubstr("is not scheduling.volcano.sh/v1beta1"));
}

TEST_F(Simulating, AnErrorInAMadePodPointsAtItsTemplate) {
  EXPECT_EQ(
      error_of(R"(apiVersion: apps/v1
kind: Deployment
metadata: {name: d}
spec:
  template:
    spec:
      containers:
      - resources:
          limits: {memory: 1GB}
)"),
      R"(test.yaml:9: Deployment default/d: spec.template.spec.containers[0].resources.limits.memory: "1GB" is not a quantity)");
}

TEST_F(Simulating, RefusesAbsurdReplicaCounts) {
  EXPECT_EQ(error_of(workload("Deployment", "d", "replicas: 2000000000")),
            "test.yaml:2: Deployment default/d: spec.replicas: the workloads come to more than 1000000 pods");
  EXPECT_THAT(error_of(workload("Job", "j", "parallelism: -1")),
              HasSubstr("spec.parallelism: -1 is not zero or more"));
}

TEST(Eviction, IsReportedWithTheNodeAndTheCause) {
  TestCluster cluster(default_config_text());
  cluster.apply(node_yaml("a", "cpu: 1") + pod_yaml("low", "cpu: 1", "", "nodeName: a") +
                pod_yaml("high", "cpu: 1", "", "priorityClassName: system-node-critical"));
  cluster.answers_evictions = false;
  cluster.settle();
  EXPECT_EQ(cluster.pod("low").state(), PodState::Terminating);
  EXPECT_EQ(cluster.result("high").fate, Fate::Pending);

  cluster.remove_pod("low");
  cluster.settle();
  const PodOutcome low = cluster.result("low");
  EXPECT_EQ(std::tie(low.fate, low.node, low.queue), std::tuple(Fate::Evicted, "a", "default"));
  EXPECT_THAT(low.reason, HasSubstr("high"));
  EXPECT_EQ(cluster.result("high").fate, Fate::Bound);
}

TEST(Example, ShowsThreeVendorsAndOnePodThatWaitsForQuota) {
  TestCluster cluster(default_config_text());
  cluster.apply(std::string(example_text()));
  cluster.settle();
  std::set<std::string> backends;
  for (const PodOutcome& pod : cluster.simulation().outcome().pods) {
    EXPECT_EQ(pod.fate, pod.name == "sweep" ? Fate::Pending : Fate::Bound) << pod.name << ": " << pod.reason;
    for (const DeviceOutcome& device : pod.devices) backends.insert(device.backend);
  }
  EXPECT_THAT(backends, ElementsAre("ascend", "iluvatar", "nvidia"));
  EXPECT_THAT(cluster.result("research/sweep").reason, HasSubstr("capability 4"));
  EXPECT_EQ(cluster.result("serving/chat").devices.at(0).id,
            cluster.result("serving/embed").devices.at(0).id);
  EXPECT_EQ(cluster.result("serving/speech").devices.at(0).memory_mib, 32768);
  EXPECT_EQ(cluster.result("serving/speech").devices.at(0).container, "main");
}

}  // namespace
}  // namespace scoria::host
