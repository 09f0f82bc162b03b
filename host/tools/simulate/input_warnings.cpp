#include "tools/simulate/input_warnings.hpp"

#include <spdlog/spdlog.h>

#include <boost/algorithm/string/predicate.hpp>

#include "base/nearest_name.hpp"

namespace scoria::host {
namespace {

/// The fields that scheduling reads, and those real ones whose names are near to them. `field:Type` is looked
/// into, through any list, and `*` is any key. A type with a dot is a kind and its API group.
constexpr auto field_types = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Object", "apiVersion kind metadata:Metadata spec status"},
    {"Metadata",
     "name namespace uid labels annotations ownerReferences:Owner creationTimestamp deletionTimestamp"},
    {"Owner", "apiVersion kind name uid controller"},
    {"Selector", "matchLabels matchExpressions:Requirement"},
    {"Requirement", "key operator values"},
    {"Resources", "limits requests claims"},

    {"Pod.", "metadata:Metadata spec:PodSpec status:Phase"},
    {"Phase", "phase state"},
    {"PodSpec",
     "containers:Container initContainers:Container resources:Resources overhead schedulerName nodeName "
     "nodeSelector affinity:Affinity tolerations:Toleration topologySpreadConstraints:Spread priority "
     "priorityClassName preemptionPolicy schedulingGates schedulingGroup workloadRef runtimeClassName "
     "hostNetwork volumes:Volume resourceClaims:PodClaim activeDeadlineSeconds "
     "terminationGracePeriodSeconds"},
    {"Container", "name image resources:Resources ports:Port restartPolicy"},
    {"Port", "containerPort hostPort hostIP protocol"},
    {"Toleration", "key operator value effect"},
    {"Volume", "name persistentVolumeClaim:ClaimName ephemeral:Ephemeral"},
    {"ClaimName", "claimName"},
    {"Ephemeral", "volumeClaimTemplate:PersistentVolumeClaim."},
    {"PodClaim", "name resourceClaimName resourceClaimTemplateName"},
    {"Affinity", "nodeAffinity:NodeAffinity podAffinity:PodAffinity podAntiAffinity:PodAffinity"},
    {"NodeAffinity",
     "requiredDuringSchedulingIgnoredDuringExecution:NodeSelector "
     "preferredDuringSchedulingIgnoredDuringExecution:Preference"},
    {"PodAffinity",
     "requiredDuringSchedulingIgnoredDuringExecution:PodTerm "
     "preferredDuringSchedulingIgnoredDuringExecution:Preference"},
    {"Preference", "weight preference:NodeTerm podAffinityTerm:PodTerm"},
    {"NodeSelector", "nodeSelectorTerms:NodeTerm"},
    {"NodeTerm", "matchExpressions:Requirement matchFields:Requirement"},
    {"PodTerm",
     "topologyKey labelSelector:Selector namespaces namespaceSelector:Selector matchLabelKeys "
     "mismatchLabelKeys"},
    {"Spread",
     "maxSkew minDomains topologyKey whenUnsatisfiable labelSelector:Selector matchLabelKeys "
     "nodeAffinityPolicy nodeTaintsPolicy"},

    {"Node.", "metadata:Metadata spec:NodeSpec status:NodeStatus"},
    {"NodeSpec", "unschedulable taints:Taint"},
    {"Taint", "key value effect"},
    {"NodeStatus", "allocatable capacity conditions"},
    {"PriorityClass.scheduling.k8s.io", "metadata:Metadata value globalDefault preemptionPolicy"},
    {"ResourceQuota.", "metadata:Metadata spec:QuotaSpec"},
    {"QuotaSpec", "hard scopes scopeSelector"},
    {"LimitRange.", "metadata:Metadata spec:LimitRangeSpec"},
    {"LimitRangeSpec", "limits:Limit"},
    {"Limit", "type default defaultRequest max min"},
    {"RuntimeClass.node.k8s.io", "metadata:Metadata overhead:Overhead scheduling:PodSpec"},
    {"Overhead", "podFixed"},
    {"PodDisruptionBudget.policy", "metadata:Metadata spec:BudgetSpec status"},
    {"BudgetSpec", "minAvailable maxUnavailable selector:Selector unhealthyPodEvictionPolicy"},
    {"PersistentVolumeClaim.", "metadata:Metadata spec:VolumeSpec status:Phase"},
    {"PersistentVolume.", "metadata:Metadata spec:VolumeSpec status:Phase"},
    {"VolumeSpec",
     "accessModes storageClassName volumeName volumeMode resources:Resources selector:Selector capacity "
     "claimRef nodeAffinity:VolumeAffinity"},
    {"VolumeAffinity", "required:NodeSelector"},
    {"StorageClass.storage.k8s.io", "metadata:Metadata provisioner volumeBindingMode allowedTopologies"},

    {"ResourceClaimTemplate.resource.k8s.io", "metadata:Metadata spec:ResourceClaim.resource.k8s.io"},
    {"ResourceClaim.resource.k8s.io", "metadata:Metadata spec:ClaimSpec status"},
    {"ClaimSpec", "devices:ClaimDevices"},
    {"ClaimDevices", "requests constraints"},
    {"DeviceClass.resource.k8s.io", "metadata:Metadata spec:DeviceClassSpec"},
    {"DeviceClassSpec", "selectors extendedResourceName"},

    {"Queue.scheduling.volcano.sh", "metadata:Metadata spec:QueueSpec status:Phase"},
    {"QueueSpec",
     "parent weight priority capability deserved guarantee:Guarantee reclaimable dequeueStrategy "
     "affinity:QueueAffinity"},
    {"Guarantee", "resource"},
    {"QueueAffinity", "nodeGroupAffinity:NodeGroups nodeGroupAntiAffinity:NodeGroups"},
    {"NodeGroups",
     "requiredDuringSchedulingIgnoredDuringExecution preferredDuringSchedulingIgnoredDuringExecution"},
    {"PodGroup.scheduling.volcano.sh", "metadata:Metadata spec:GroupSpec status:Phase"},
    {"PodGroup.scheduling.x-k8s.io", "metadata:Metadata spec:GroupSpec"},
    {"GroupSpec",
     "minMember minTaskMember minResources queue priorityClassName networkTopology:Topology "
     "subGroupPolicy:Subgroup"},
    {"Topology", "mode highestTierAllowed highestTierName"},
    {"Subgroup",
     "name labelSelector:Selector matchLabelKeys subGroupSize minSubGroups networkTopology:Topology"},
    {"HyperNode.topology.volcano.sh", "metadata:Metadata spec:HyperNodeSpec"},
    {"HyperNodeSpec", "tier tierName members:Member"},
    {"Member", "type selector:MemberSelector"},
    {"MemberSelector", "exactMatch regexMatch labelMatch:Selector"},

    {"Deployment.apps", "metadata:Metadata spec:Replicas"},
    {"ReplicaSet.apps", "metadata:Metadata spec:Replicas"},
    {"StatefulSet.apps", "metadata:Metadata spec:Replicas"},
    {"Replicas", "replicas template:Pod. ordinals volumeClaimTemplates:PersistentVolumeClaim."},
    {"Job.batch", "metadata:Metadata spec:JobSpec"},
    {"JobSpec", "parallelism completions completionMode suspend activeDeadlineSeconds template:Pod."},
    {"Job.batch.volcano.sh", "metadata:Metadata spec:VolcanoJobSpec"},
    {"VolcanoJobSpec",
     "tasks:Task minAvailable queue schedulerName priorityClassName networkTopology:Topology"},
    {"Task", "name replicas minAvailable template:Pod. topologyPolicy partitionPolicy:Partitions"},
    {"Partitions", "partitionSize minPartitions totalPartitions networkTopology:Topology"},

    {"PyTorchJob.kubeflow.org", "metadata:Metadata spec:KubeflowSpec"},
    {"MPIJob.kubeflow.org", "metadata:Metadata spec:KubeflowSpec"},
    {"KubeflowSpec",
     "pytorchReplicaSpecs:Roles mpiReplicaSpecs:Roles runPolicy:RunPolicy launcherCreationPolicy "
     "runLauncherAsWorker"},
    {"Roles", "*:Replicas"},
    {"RunPolicy", "suspend schedulingPolicy:SchedulingPolicy"},
    {"SchedulingPolicy", "minAvailable minResources queue priorityClass"},
    {"RayCluster.ray.io", "metadata:Metadata spec:RaySpec"},
    {"RaySpec",
     "headGroupSpec:RayGroup workerGroupSpecs:RayGroup enableInTreeAutoscaling autoscalerOptions:Autoscaler "
     "suspend"},
    {"RayGroup", "groupName replicas minReplicas maxReplicas numOfHosts suspend labels template:Pod."},
    {"Autoscaler", "resources:Resources"},
    {"RayJob.ray.io", "metadata:Metadata spec:RayJobSpec"},
    {"RayJobSpec", "rayClusterSpec:RaySpec clusterSelector submissionMode submitterPodTemplate:Pod. suspend"},
    {"JobSet.jobset.x-k8s.io", "metadata:Metadata spec:JobSetSpec"},
    {"JobSetSpec", "replicatedJobs:ReplicatedJob suspend volumeClaimPolicies"},
    {"ReplicatedJob", "name groupName replicas dependsOn template:Job.batch"},
    {"LeaderWorkerSet.leaderworkerset.x-k8s.io", "metadata:Metadata spec:LeaderWorkerSpec"},
    {"LeaderWorkerSpec", "replicas startupPolicy leaderWorkerTemplate:LeaderWorkers"},
    {"LeaderWorkers",
     "size leaderTemplate:Pod. workerTemplate:Pod. subGroupPolicy:LeaderSubgroups "
     "volumeClaimTemplates:PersistentVolumeClaim."},
    {"LeaderSubgroups", "subGroupSize subGroupPolicyType"},
});

/// Real fields often extend one another's names, as imagePullPolicy does, so a longer key is no slip. The
/// exception is a key that adds "Name".
bool may_be_meant(std::string_view key, std::string_view field) {
  constexpr size_t telling_length = 8;
  return std::abs(std::ssize(key) - std::ssize(field)) <= 2 || key == concat(field, "Name") ||
         (key.size() >= telling_length && boost::istarts_with(field, key));
}

}  // namespace

void InputWarnings::add(const std::string& topic, const Manifest& manifest, const FieldError& warning) {
  const auto [place, is_new] = places_.try_emplace(topic, topics_.size());
  if (is_new) {
    topics_.push_back({&manifest, warning});
  } else {
    ++topics_[place->second].others;
  }
}

void InputWarnings::log() const {
  constexpr size_t most = 20;
  for (const auto& [manifest, first, others] : std::span(topics_).first(std::min(most, topics_.size()))) {
    spdlog::warn("{}{}", manifest->message_for(first, Scope::AsWritten),
                 others > 0 ? concat(" (and ", others, " more like it)") : "");
  }
  if (topics_.size() > most)
    spdlog::warn("{} more warnings about the input are left out", topics_.size() - most);
}

SpellingCheck::SpellingCheck(InputWarnings& warnings) : warnings_(warnings) {
  for (const auto& [name, fields] : field_types) types_.try_emplace(std::string(name));
  for (const auto& [name, fields] : field_types) {
    Type& type = types_.at(std::string(name));
    for (const std::string_view field : split(fields, ' ')) {
      const std::vector<std::string_view> parts = split(field, ':');
      Type* inner = parts.size() > 1 ? &types_.at(std::string(parts[1])) : nullptr;
      if (parts[0] == "*") type.any_member = inner;
      type.fields.emplace_back(parts[0], inner);
    }
  }
}

void SpellingCheck::check(const Manifest& manifest) {
  const size_t slash = manifest.api_version.find('/');
  const std::string_view group = manifest.api_version.substr(0, slash == std::string_view::npos ? 0 : slash);
  // An API server has dropped the unknown fields of its core kinds, which make up most of a large dump.
  if (group.empty() && (!manifest.file || manifest.root()["metadata"]["resourceVersion"])) return;
  const auto found = types_.find(concat(manifest.kind, ".", group));
  check(manifest, manifest.root(), found != types_.end() ? found->second : types_.at("Object"));
}

void SpellingCheck::check(const Manifest& manifest, Value value, Type& type) {
  for (const Value member : value) {
    if (value.is_array() || type.any_member != nullptr) {
      check(manifest, member, value.is_array() ? type : *type.any_member);
      continue;
    }
    const auto field =
        std::ranges::find(type.fields, member.key(), &std::pair<std::string_view, Type*>::first);
    if (field == type.fields.end()) {
      check_unknown(manifest, member, type);
    } else if (field->second != nullptr) {
      check(manifest, member, *field->second);
    }
  }
}

void SpellingCheck::check_unknown(const Manifest& manifest, Value member, Type& type) {
  auto known = type.suggestions.find(member.key());
  if (known == type.suggestions.end()) {
    std::vector<std::string_view> candidates;
    for (const auto& [field, inner] : type.fields) {
      if (may_be_meant(member.key(), field)) candidates.push_back(field);
    }
    known = type.suggestions.emplace(member.key(), suggestion(member.key(), candidates)).first;
  }
  const auto& [key, ending] = *known;
  if (!ending.empty()) warnings_.add(key + ending, manifest, FieldError(member, "unknown field" + ending));
}

}  // namespace scoria::host
