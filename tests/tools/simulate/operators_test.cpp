// The pods and PodGroups that Kubeflow, KubeRay, JobSet and LeaderWorkerSet would make.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "support/test_cluster.hpp"

namespace scoria::host {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::string workload_yaml(std::string_view api_version, std::string_view kind, std::string_view spec,
                          std::string_view metadata = "", std::string_view status = "") {
  return concat("---\n{apiVersion: ", api_version, ", kind: ", kind, ", metadata: {name: w, ", metadata,
                "},\n spec: {", spec, "}, status: {", status, "}}\n");
}

std::string template_yaml(std::string_view resources = "limits: {cpu: 1}", std::string_view spec = "") {
  return concat("{spec: {containers: [{name: c, resources: {", resources, "}}], ", spec, "}}");
}

std::string role_yaml(std::string_view name, int replicas, std::string_view pod = template_yaml()) {
  return concat(name, ": {replicas: ", replicas, ", template: ", pod, "}, ");
}

std::string pytorch_yaml(std::string_view roles, std::string_view spec = "", std::string_view status = "") {
  return workload_yaml("kubeflow.org/v1", "PyTorchJob", concat("pytorchReplicaSpecs: {", roles, "}, ", spec),
                       "", status);
}

std::string mpi_yaml(std::string_view version, std::string_view spec = "", std::string_view metadata = "") {
  const std::string worker =
      template_yaml("requests: {cpu: 1}, limits: {memory: 1Gi}", "schedulerName: scoria");
  return workload_yaml(
      concat("kubeflow.org/", version), "MPIJob",
      concat("mpiReplicaSpecs: {", role_yaml("Launcher", 1), role_yaml("Worker", 2, worker), "}, ", spec),
      metadata);
}

std::string ray_spec(std::string_view workers, std::string_view spec = "") {
  return concat("headGroupSpec: {template: ", template_yaml(),
                "}, workerGroupSpecs: [{groupName: g, template: ", template_yaml("limits: {cpu: 2}"), ", ",
                workers, "}], ", spec);
}

std::string own_template() {
  return template_yaml("limits: {cpu: 1}", "schedulerName: volcano");
}

std::string replicated_job(std::string_view name, std::string_view fields,
                           std::string_view annotations = "") {
  return concat("{name: ", name, ", template: {metadata: {annotations: {", annotations,
                "}}, spec: {parallelism: 2, completions: 2, template: ", own_template(), "}}, ", fields,
                "}, ");
}

std::string job_set_yaml(std::string_view jobs, std::string_view metadata = "",
                         std::string_view status = "") {
  return workload_yaml("jobset.x-k8s.io/v1alpha2", "JobSet", concat("replicatedJobs: [", jobs, "]"), metadata,
                       status);
}

std::string lws_yaml(std::string_view group, std::string_view spec = "", std::string_view metadata = "") {
  return workload_yaml(
      "leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
      concat("leaderWorkerTemplate: {workerTemplate: ", own_template(), ", ", group, "}, ", spec), metadata);
}

std::string owned_pod(std::string_view name, std::string_view owner, std::string_view metadata) {
  return pod_yaml(name, "cpu: 1",
                  concat("ownerReferences: [{controller: true, uid: real, ", owner, "}], ", metadata),
                  "nodeName: a");
}

std::string two_racks() {
  std::string nodes;
  for (const char* name : {"a1", "a2", "b1", "b2"})
    nodes += node_yaml(name, "cpu: 8", concat("labels: {rack: ", std::string_view(name, 1), "}"));
  return nodes;
}

class Operators : public testing::Test {
 protected:
  void run(const std::string& yaml) {
    cluster.apply(yaml);
    cluster.settle();
  }

  std::vector<std::string> names(bool only_placed = false) {
    std::vector<std::string> found;
    for (const PodOutcome& pod : cluster.simulation().outcome().pods) {
      if (!only_placed || !pod.node.empty()) found.emplace_back(pod.name);
    }
    return found;
  }
  std::vector<std::string> placed() { return names(true); }

  const PodObject& pod(std::string_view name) { return cluster.pod(name).object; }
  Value metadata(std::string_view name) { return pod(name).meta.document.root()["metadata"]; }
  std::string_view label(std::string_view name, std::string_view key) {
    return metadata(name)["labels"][key].text();
  }
  std::string owner(std::string_view name) {
    const Value controller = controller_of(metadata(name));
    return concat(controller["kind"].text(), " ", controller["name"].text());
  }
  char rack(std::string_view name) { return std::string(cluster.result(name).node).at(0); }

  /// Returns one field of a PodGroup's spec as JSON.
  std::string group(std::string_view name, std::string_view field) {
    return to_json(cluster.job(name).group->meta.document.root()["spec"][field]);
  }

  TestCluster cluster{"extends = 'default'"};
};

TEST_F(Operators, APyTorchJobIsOneGang) {
  run(node_yaml("a", "cpu: 2, memory: 1Gi") + pytorch_yaml(role_yaml("Worker", 2) + role_yaml("Master", 1)));
  EXPECT_THAT(names(), ElementsAre("w-master-0", "w-worker-0", "w-worker-1"));
  EXPECT_THAT(placed(), IsEmpty());
  EXPECT_EQ(group("w", "minMember"), "3");
  EXPECT_EQ(
      to_json(metadata("w-worker-1")["labels"]),
      R"({"training.kubeflow.org/job-name":"w","training.kubeflow.org/operator-name":"pytorchjob-controller",)"
      R"("training.kubeflow.org/replica-index":"1","training.kubeflow.org/replica-type":"worker"})");
  EXPECT_EQ(label("w-master-0", "training.kubeflow.org/job-role"), "master");
  EXPECT_EQ(owner("w-worker-1"), "PyTorchJob w");
  EXPECT_EQ(pod("w-worker-1").role, "worker");
  EXPECT_EQ(cluster.amount(pod("w-worker-1").request, "memory"), "10Mi");
  run(node_yaml("b", "cpu: 1, memory: 1Gi"));
  EXPECT_EQ(placed().size(), 3);
}

TEST_F(Operators, APyTorchJobsPolicyMakesItsGroup) {
  run(pytorch_yaml(
      role_yaml("worker", 3,
                template_yaml("requests: {cpu: 2}, limits: {memory: 1Gi}", "schedulerName: scoria")),
      "runPolicy: {schedulingPolicy: {minAvailable: 2, queue: q, priorityClass: high}}"));
  EXPECT_EQ(group("w", "minMember"), "2");
  EXPECT_EQ(group("w", "queue"), R"("q")");
  EXPECT_EQ(group("w", "priorityClassName"), R"("high")");
  // The Training Operator ignores the limits of a container that has any request.
  EXPECT_EQ(group("w", "minResources"), R"({"cpu":"4"})");
  EXPECT_EQ(pod("w-worker-0").scheduler_name, "scoria");
  EXPECT_EQ(label("w-worker-0", "training.kubeflow.org/job-role"), "master");
  EXPECT_EQ(label("w-worker-1", "training.kubeflow.org/job-role"), "");
}

TEST_F(Operators, SuspendedAndEndedWorkloadsMakeNothing) {
  run(pytorch_yaml(role_yaml("Worker", 1), "runPolicy: {suspend: true}"));
  run(pytorch_yaml(role_yaml("Worker", 1), "", "conditions: [{type: Succeeded, status: 'True'}]"));
  run(workload_yaml("ray.io/v1", "RayCluster", ray_spec("", "suspend: true")));
  run(workload_yaml("ray.io/v1", "RayJob", concat("rayClusterSpec: {", ray_spec(""), "}"), "",
                    "jobDeploymentStatus: Complete"));
  run(job_set_yaml(replicated_job("j", ""), "", "conditions: [{type: Completed, status: 'True'}]"));
  EXPECT_THAT(names(), IsEmpty());
  EXPECT_THAT(cluster.simulation().outcome().groups, IsEmpty());
}

TEST_F(Operators, TheMpiOperatorLaunchesThroughAJob) {
  run(mpi_yaml("v2beta1", "runLauncherAsWorker: true", in_queue("q")));
  EXPECT_THAT(names(), ElementsAre("w-launcher-0", "w-worker-0", "w-worker-1"));
  EXPECT_EQ(owner("w-launcher-0"), "Job w-launcher");
  EXPECT_EQ(label("w-launcher-0", "training.kubeflow.org/replica-index"), "0");
  EXPECT_EQ(label("w-worker-0", "training.kubeflow.org/replica-index"), "1");
  EXPECT_EQ(pod("w-worker-0").scheduler_name, "volcano");
  EXPECT_EQ(group("w", "queue"), R"("q")");
  EXPECT_EQ(group("w", "minResources"), R"({"cpu":"3","memory":"2Gi"})");
}

TEST_F(Operators, TheTrainingOperatorOwnsItsLauncher) {
  run(mpi_yaml("v1"));
  EXPECT_THAT(names(), ElementsAre("w-launcher", "w-worker-0", "w-worker-1"));
  EXPECT_EQ(owner("w-launcher"), "MPIJob w");
  EXPECT_EQ(pod("w-worker-0").scheduler_name, "scoria");
}

TEST_F(Operators, ALauncherThatWaitsNeverCompletesTheGang) {
  const std::string waits = "launcherCreationPolicy: WaitForWorkersReady, ";
  run(node_yaml("a", "cpu: 8, memory: 8Gi") + mpi_yaml("v2beta1", waits));
  EXPECT_THAT(names(), ElementsAre("w-worker-0", "w-worker-1"));
  EXPECT_THAT(placed(), IsEmpty());
}

TEST_F(Operators, ARayClusterCountsHostsAndItsAutoscalersMinimum) {
  run(workload_yaml(
      "ray.io/v1", "RayCluster",
      ray_spec("replicas: 9, minReplicas: 1, maxReplicas: 2, numOfHosts: 2", "enableInTreeAutoscaling: true"),
      "labels: {volcano.sh/queue-name: q, volcano.sh/network-topology-mode: hard, "
      "volcano.sh/network-topology-highest-tier-allowed: '2'}"));
  EXPECT_THAT(names(), ElementsAre("w-head", "w-g-worker-0", "w-g-worker-1", "w-g-worker-2", "w-g-worker-3"));
  EXPECT_EQ(group("ray-w-pg", "minMember"), "3");
  EXPECT_EQ(group("ray-w-pg", "minResources"), R"({"cpu":"5"})");
  EXPECT_EQ(group("ray-w-pg", "queue"), R"("q")");
  EXPECT_EQ(group("ray-w-pg", "networkTopology"), R"({"mode":"hard","highestTierAllowed":2})");
  EXPECT_EQ(cluster.amount(pod("w-head").request, "cpu"), "1500m");
  EXPECT_EQ(label("w-g-worker-2", "ray.io/worker-group-replica-index"), "1");
  EXPECT_EQ(label("w-g-worker-2", "ray.io/identifier"), "w-worker");
}

TEST_F(Operators, ARayJobsSubmitterDoesNotStandInForAWorker) {
  // The cluster has the cpus, but room for only one worker.
  run(node_yaml("a", "cpu: 3, memory: 1Gi") + node_yaml("b", "cpu: 1900m, memory: 1Gi") +
      node_yaml("c", "cpu: 1900m, memory: 1Gi") +
      workload_yaml("ray.io/v1", "RayJob", concat("rayClusterSpec: {", ray_spec("replicas: 2"), "}")));
  EXPECT_THAT(names(), ElementsAre("w-head", "w-g-worker-0", "w-g-worker-1", "w-0"));
  EXPECT_EQ(group("ray-w-pg", "minMember"), "3");
  EXPECT_EQ(group("ray-w-pg", "minResources"), R"({"cpu":"5500m","memory":"200Mi"})");
  EXPECT_EQ(owner("w-head"), "RayCluster w");
  EXPECT_EQ(owner("w-0"), "Job w");
  EXPECT_THAT(placed(), IsEmpty());
  run(node_yaml("d", "cpu: 2"));
  EXPECT_EQ(placed().size(), 4);
}

TEST_F(Operators, ARayJobFindsThePodsOfItsRandomlyNamedCluster) {
  const auto running = [](std::string_view name, std::string_view role) {
    return owned_pod(
        name, "apiVersion: ray.io/v1, kind: RayCluster, name: w-x7",
        concat("labels: {ray.io/cluster: w-x7, ray.io/group: ", role, "}, ", in_group("ray-w-pg")));
  };
  run(node_yaml("a", "cpu: 8") + running("head", "headgroup") + running("one", "g") +
      workload_yaml("ray.io/v1", "RayJob",
                    concat("submissionMode: HTTPMode, rayClusterSpec: {", ray_spec("replicas: 2"), "}")));
  EXPECT_THAT(placed(), ElementsAre("head", "one", "w-x7-g-worker-1"));
  EXPECT_EQ(pod("w-x7-g-worker-1").owner_uid, "real");
}

TEST_F(Operators, EachJobOfAJobSetIsAGangByItsAnnotation) {
  run(node_yaml("a", "cpu: 3") +
      job_set_yaml(replicated_job("j", "replicas: 2", "scheduling.volcano.sh/group-min-member: '2'") +
                   replicated_job("later", "dependsOn: [{name: j, status: Complete}]")));
  EXPECT_THAT(names(), ElementsAre("w-j-0-0", "w-j-0-1", "w-j-1-0", "w-j-1-1"));
  EXPECT_THAT(placed(), ElementsAre("w-j-0-0", "w-j-0-1"));
  EXPECT_EQ(owner("w-j-1-1"), "Job w-j-1");
  EXPECT_EQ(label("w-j-1-1", "batch.kubernetes.io/job-completion-index"), "1");
  EXPECT_EQ(label("w-j-1-1", "jobset.sigs.k8s.io/job-key"), "872c8c2c4682759639f5f2c350df9ef86015b763");
}

TEST_F(Operators, AJobSetMakesOnlyTheIndexesThatAreMissing) {
  run(node_yaml("a", "cpu: 8") + job_set_yaml(replicated_job("j", "")) +
      owned_pod("w-j-0-0-x7", "apiVersion: batch/v1, kind: Job, name: w-j-0",
                "labels: {batch.kubernetes.io/job-completion-index: '0'}"));
  EXPECT_THAT(placed(), ElementsAre("w-j-0-1", "w-j-0-0-x7"));
  EXPECT_EQ(pod("w-j-0-1").owner_uid, "real");
}

TEST_F(Operators, AnExclusiveJobHasARackToItself) {
  run(two_racks() + job_set_yaml(replicated_job("j", "replicas: 3"),
                                 "annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}"));
  ASSERT_THAT(placed(), ElementsAre("w-j-0-0", "w-j-0-1", "w-j-1-0", "w-j-1-1"));
  EXPECT_EQ(rack("w-j-0-0"), rack("w-j-0-1"));
  EXPECT_NE(rack("w-j-0-0"), rack("w-j-1-0"));
}

TEST_F(Operators, EachReplicaOfALeaderWorkerSetIsAGang) {
  run(node_yaml("a", "cpu: 7") +
      lws_yaml(concat("size: 3, subGroupPolicy: {subGroupSize: 2}, leaderTemplate: ",
                      template_yaml("limits: {cpu: 2}", "schedulerName: volcano")),
               "replicas: 2"));
  EXPECT_THAT(names(), ElementsAre("w-0", "w-0-1", "w-0-2", "w-1", "w-1-1", "w-1-2"));
  EXPECT_THAT(placed(), ElementsAre("w-0", "w-0-1", "w-0-2"));
  EXPECT_EQ(group("w-1", "minResources"), R"({"cpu":"4"})");
  EXPECT_EQ(owner("w-1"), "StatefulSet w");
  EXPECT_EQ(owner("w-1-2"), "StatefulSet w-1");
  EXPECT_EQ(label("w-1-2", "leaderworkerset.sigs.k8s.io/worker-index"), "2");
  EXPECT_EQ(label("w-1-2", "leaderworkerset.sigs.k8s.io/subgroup-index"), "0");
}

TEST_F(Operators, WorkersJoinTheGroupOfTheLeaderThatExists) {
  run(node_yaml("a", "cpu: 8") + group_yaml("w-0-5f6", "minMember: 2") + lws_yaml("size: 2") +
      owned_pod("w-0", "apiVersion: apps/v1, kind: StatefulSet, name: w", in_group("w-0-5f6")));
  EXPECT_EQ(pod("w-0-1").group_name, "w-0-5f6");
  EXPECT_EQ(cluster.simulation().outcome().groups.size(), 1);
}

TEST_F(Operators, AnExclusiveReplicaStartsOnlyIfItsLeaderMayGoFirst) {
  const std::string exclusive = "annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: rack}";
  run(two_racks() + lws_yaml("size: 2", "replicas: 2, startupPolicy: LeaderReady", exclusive));
  ASSERT_EQ(placed().size(), 4);
  EXPECT_EQ(rack("w-0"), rack("w-0-1"));
  EXPECT_NE(rack("w-0"), rack("w-1"));
  run(lws_yaml("size: 2", "", exclusive + ", namespace: stuck"));
  EXPECT_EQ(cluster.result("stuck/w-0").node, "");
  EXPECT_FALSE(cluster.has_pod("stuck/w-0-1"));
}

TEST_F(Operators, VolumeClaimTemplatesBecomeClaims) {
  run(node_yaml("a", "cpu: 8") +
      "---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: s}, provisioner: p, "
      "volumeBindingMode: WaitForFirstConsumer}\n" +
      lws_yaml("volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: s}}]"));
  EXPECT_THAT(to_json(pod("w-0").meta.document.root()["spec"]["volumes"]), testing::HasSubstr("data-w-0"));
  EXPECT_THAT(placed(), ElementsAre("w-0"));
}

TEST_F(Operators, AnErrorNamesItsLineAndField) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {pytorch_yaml(role_yaml("Workers", 1)), R"(the roles are Master and Worker; did you mean "Worker"?)"},
      {pytorch_yaml(role_yaml("Master", 2)), "Master.replicas: it must be 1"},
      {pytorch_yaml(role_yaml("Worker", 2'000'000)), "more than 1000000 pods"},
      {pytorch_yaml(role_yaml("Worker", 1, template_yaml("limits: {cpu: lots}"))),
       ":3: PyTorchJob default/w: "
       "spec.pytorchReplicaSpecs.Worker.template.spec.containers[0].resources.limits.cpu"},
      {pytorch_yaml(role_yaml("Worker", 1, template_yaml("", "priority: high"))),
       "Worker.template.spec.priority"},
      {pytorch_yaml(role_yaml("Worker", 1, template_yaml("", "schedulerName: [a]"))),
       "Worker.template.spec.schedulerName"},
      {workload_yaml("ray.io/v1", "RayCluster", ray_spec("minReplicas: 2, maxReplicas: 1")),
       "more than maxReplicas"},
      {workload_yaml("ray.io/v1", "RayJob", ""), "rayClusterSpec is missing"},
      {job_set_yaml(replicated_job("j", "dependsOn: [{name: k}]")), "dependsOn[0].name"},
      {lws_yaml("size: 0"), "size: it must be at least 1"},
      {lws_yaml("size: 2000000000", "replicas: 2000000000"), "more than 1000000 pods"},
  };
  for (const auto& each : cases)
    EXPECT_THAT([&] { run(each.first); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(each.second)));
}

}  // namespace
}  // namespace scoria::host
