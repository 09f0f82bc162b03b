#include "tools/simulate/redaction.hpp"

#include "base/json/writer.hpp"

namespace scoria::host {
namespace {

// Paths are separated by spaces, pass through lists, and may end in alternatives: a.b,c is a.b and a.c.

constexpr std::string_view metadata_paths =
    "metadata.name,namespace,uid,generation,creationTimestamp,deletionTimestamp,deletionGracePeriodSeconds,"
    "labels,annotations,ownerReferences";

constexpr std::string_view condition_paths =
    "status.conditions.type,status,reason,lastTransitionTime,lastHeartbeatTime";

/// What tells one disk from another, in a pod's volume or a PersistentVolume's spec.
constexpr auto disk_paths = std::to_array<std::string_view>(
    {"csi.driver,volumeHandle", "awsElasticBlockStore.volumeID,readOnly", "gcePersistentDisk.pdName,readOnly",
     "azureDisk.diskName,diskURI", "azureFile.shareName", "cinder.volumeID", "portworxVolume.volumeID",
     "vsphereVolume.volumePath", "iscsi.iqn,readOnly", "rbd.monitors,pool,image,readOnly"});

std::string disks_under(std::string_view parent) {
  std::string paths;
  for (const std::string_view path : disk_paths) paths += concat(" ", parent, ".", path);
  return paths;
}

std::string pod_paths() {
  std::string paths =
      "spec.schedulerName,nodeName,nodeSelector,affinity,tolerations,topologySpreadConstraints,priority,"
      "priorityClassName,preemptionPolicy,schedulingGates,resources,overhead,resourceClaims,hostNetwork,"
      "runtimeClassName,restartPolicy,activeDeadlineSeconds,terminationGracePeriodSeconds,"
      "schedulingGroup,workloadRef,hostUsers,podNetwork spec.securityContext.seccompProfile.type "
      "spec.volumes.projected.sources.podCertificate.keyType status.resources,allocatedResources "
      "spec.volumes.name,persistentVolumeClaim spec.volumes.ephemeral.volumeClaimTemplate.spec "
      "status.phase,startTime,nominatedNodeName,qosClass,resourceClaimStatuses,extendedResourceClaimStatus,"
      "nodeAllocatableResourceClaimStatuses";
  for (const std::string_view list : {"spec.containers", "spec.initContainers"}) {
    paths +=
        concat(" ", list, ".name,image,resources,ports,restartPolicy,hostCgroupNamespace ", list,
               ".securityContext.privileged,cgroupOptions ", list, ".securityContext.seccompProfile.type ",
               list, ".restartPolicyRules.action ", list, ".volumeMounts.bindMountOptions");
  }
  for (const std::string_view list : {"status.containerStatuses", "status.initContainerStatuses"}) {
    paths += concat(" ", list, ".name,resources,allocatedResources ", list,
                    ".state.terminated.exitCode,finishedAt");
  }
  return paths + disks_under("spec.volumes");
}

/// Kinds with their API group, and what is kept of them beyond metadata and conditions.
std::vector<std::pair<std::string_view, std::string>> paths_by_kind() {
  return {
      {"Pod", pod_paths()},
      {"Node",
       "spec.taints,unschedulable status.allocatable,capacity,images,volumesInUse,declaredFeatures "
       "status.volumesAttached.name"},
      {"Namespace", ""},
      {"ResourceQuota", "spec status.hard,used"},
      {"PersistentVolumeClaim", "spec status.phase,capacity,accessModes"},
      {"PersistentVolume",
       "spec.capacity,accessModes,claimRef,nodeAffinity,storageClassName,volumeMode,"
       "volumeAttributesClassName "
       "status.phase" +
           disks_under("spec")},
      {"ReplicaSet.apps", ""},
      {"StatefulSet.apps", ""},
      {"DaemonSet.apps", ""},
      {"Job.batch", "spec.activeDeadlineSeconds status.startTime"},
      {"Job.batch.volcano.sh", "spec.runningEstimate"},
      {"PodDisruptionBudget.policy",
       "spec status.observedGeneration,disruptionsAllowed,disruptedPods,currentHealthy,desiredHealthy,"
       "expectedPods"},
      {"PriorityClass.scheduling.k8s.io", "value,globalDefault,preemptionPolicy"},
      {"Queue.scheduling.volcano.sh", "spec status.state"},
      {"PodGroup.scheduling.volcano.sh", "spec status.phase"},
      {"PodGroup.scheduling.x-k8s.io", "spec"},
      {"PodGroup.scheduling.k8s.io", "spec"},
      {"Workload.scheduling.k8s.io", "spec.podGroups"},
      {"PolledData.scoria.io", "time,body,error"},
      {"HyperNode.topology.volcano.sh", "spec"},
      {"StorageClass.storage.k8s.io", "provisioner,volumeBindingMode,allowedTopologies"},
      {"CSINode.storage.k8s.io", "spec.drivers.name,allocatable,topologyKeys"},
      {"CSIDriver.storage.k8s.io", "spec.attachRequired,storageCapacity,preventPodSchedulingIfMissing"},
      {"CSIStorageCapacity.storage.k8s.io", "storageClassName,nodeTopology,capacity,maximumVolumeSize"},
      {"VolumeAttachment.storage.k8s.io",
       "spec.attacher,nodeName spec.source.persistentVolumeName status.attached"},
      {"DeviceClass.resource.k8s.io", "spec.selectors,extendedResourceName"},
      {"DeviceTaintRule.resource.k8s.io", "spec"},
      {"ResourceSlice.resource.k8s.io", "spec"},
      {"ResourceClaim.resource.k8s.io",
       "spec.devices.requests,constraints status.reservedFor status.allocation.nodeSelector,"
       "allocationTimestamp status.allocation.devices.results status.devices.driver,pool,device,shareID "
       "status.devices.conditions.type,status"},
  };
}

/// Annotations in these domains and their subdomains are kept.
constexpr auto scheduling_domains = std::to_array<std::string_view>(
    {"scoria", "volcano.sh", "hami.io", "scheduling.k8s.io", "scheduling.x-k8s.io", "resource.kubernetes.io",
     "storageclass.kubernetes.io", "storage.alpha.kubernetes.io"});

constexpr auto scheduling_prefixes = std::to_array<std::string_view>(
    {"sla-waiting-time", "hami-vnpu-core", "sp-block", "slurmjob.slinky.slurm.net/timelimit",
     "deployment.kubernetes.io/revision", "pv.kubernetes.io/bind-completed",
     "pv.kubernetes.io/bound-by-controller", "volume.kubernetes.io/selected-node",
     "volume.beta.kubernetes.io/storage-class"});

/// This decides for the kinds that have no list of paths.
bool commonly_secret(std::string_view key) {
  constexpr auto keys = std::to_array<std::string_view>(
      {"env", "envFrom", "command", "args", "data", "stringData", "binaryData", "opaque", "parameters",
       "config", "template", "httpHeaders", "message", "managedFields"});
  constexpr auto parts = std::to_array<std::string_view>({"secret", "password", "token", "credential"});
  std::string lower(key);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return std::ranges::find(keys, key) != keys.end() ||
         std::ranges::any_of(parts, [&](std::string_view part) { return lower.find(part) != lower.npos; });
}

std::string_view domain_of(std::string_view name) {
  const size_t slash = name.find('/');
  return name.substr(0, slash == std::string_view::npos ? 0 : slash);
}

}  // namespace

void Redaction::Fields::add(std::string_view paths) {
  const auto member_of = [](Fields& parent, std::string_view key) -> Fields& {
    const auto found = std::ranges::find(parent.members, key, &Fields::name);
    return found != parent.members.end() ? *found : parent.members.emplace_back(Fields{std::string(key)});
  };
  Fields* parent = this;
  while (!paths.empty()) {
    const size_t end = std::min(paths.find_first_of(" .,"), paths.size());
    const char separator = end < paths.size() ? paths[end] : ' ';
    if (end > 0) {
      Fields& member = member_of(*parent, paths.substr(0, end));
      member.whole = separator != '.';
      if (separator == '.') parent = &member;
    }
    if (separator == ' ') parent = this;
    paths.remove_prefix(std::min(end + 1, paths.size()));
  }
}

void Redaction::Fields::add(std::span<const std::string_view> path) {
  whole |= path.empty();
  if (whole) return;
  const auto found = std::ranges::find(members, path[0], &Fields::name);
  (found != members.end() ? *found : members.emplace_back(Fields{.name = std::string(path[0]), .open = open}))
      .add(path.subspan(1));
}

const Redaction::Fields* Redaction::Fields::find(std::string_view key) const {
  const auto found = std::ranges::find(members, key, &Fields::name);
  return found != members.end() ? &*found : nullptr;
}

Redaction::Redaction(std::vector<std::string> annotation_prefixes, std::span<const Chip> chips,
                     const ResourceTable& resources, std::vector<ApiKind> observed)
    : prefixes_(std::move(annotation_prefixes)),
      domains_(scheduling_domains.begin(), scheduling_domains.end()),
      observed_(std::move(observed)) {
  prefixes_.insert(prefixes_.end(), scheduling_prefixes.begin(), scheduling_prefixes.end());
  for (const Chip& chip : chips) {
    const std::string_view domain = domain_of(resources.name(chip.count));
    if (!domain.empty()) domains_.emplace_back(domain);
  }
  for (const auto& [kind, paths] : paths_by_kind())
    by_kind_[std::string(kind)].add(concat(metadata_paths, " ", condition_paths, " ", paths));
  of_other_kinds_.add(metadata_paths);
}

const Redaction::Fields* Redaction::fields_of(std::string_view api_version, std::string_view kind) const {
  const std::string_view group = domain_of(api_version);
  const auto found = by_kind_.find(concat(kind, group.empty() ? "" : ".", group));
  return found != by_kind_.end() ? &found->second : nullptr;
}

bool Redaction::knows(std::string_view api_version, std::string_view kind) const {
  return fields_of(api_version, kind) != nullptr ||
         std::ranges::none_of(observed_, [&](const ApiKind& asked) {
           return asked.covers(api_version, kind) && asked.selection.fields.empty();
         });
}

std::optional<Redaction::Fields> Redaction::named_fields(std::string_view api_version, std::string_view kind,
                                                         Value object) const {
  std::vector<std::string_view> paths;
  bool is_named = false;
  bool open = false;
  for (const ApiKind& asked : observed_) {
    if (!asked.covers(api_version, kind)) continue;
    const Selection& selection = asked.selection;
    is_named |= !selection.fields.empty();
    if (!selection.matches(object["metadata"]["namespace"].text(), object)) continue;
    paths.insert(paths.end(), selection.fields.begin(), selection.fields.end());
    open |= selection.fields.empty();
  }
  if (!is_named) return std::nullopt;
  const Fields* known = fields_of(api_version, kind);
  Fields fields = known != nullptr ? *known : of_other_kinds_;
  fields.open &= open;
  for (const std::string_view path : paths) fields.add(split(path, '/'));
  return fields;
}

bool Redaction::keeps_annotation(std::string_view key) const {
  const std::string_view domain = domain_of(key);
  const auto within = [&](const std::string& kept) {
    return domain.ends_with(kept) &&
           (domain.size() == kept.size() || domain[domain.size() - kept.size() - 1] == '.');
  };
  return std::ranges::any_of(domains_, within) ||
         std::ranges::any_of(prefixes_, [&](const std::string& prefix) { return key.starts_with(prefix); });
}

/// Returns what is kept of a member of `parent`, or null if nothing is.
const Redaction::Fields* Redaction::choose(const Fields& fields, Value parent, std::string_view key) const {
  if (parent.key() == "annotations") return keeps_annotation(key) ? &fields : nullptr;
  if (fields.whole) return &fields;
  if (const Fields* listed = fields.find(key)) return listed;
  const bool is_root = fields.name.empty() && &fields != &of_their_parts_;
  if (is_root && (key == "apiVersion" || key == "kind")) return nullptr;  // These are written first.
  return fields.open && !commonly_secret(key) ? &of_their_parts_ : nullptr;
}

void Redaction::append_children(std::string& json, Value parent, const Fields& fields) const {
  for (const Value child : parent) {
    const Fields* kept = parent.is_object() ? choose(fields, parent, child.key()) : &fields;
    if (kept == nullptr) continue;
    if (json.back() != '{' && json.back() != '[') json += ',';
    if (parent.is_object()) {
      append_json_string(json, child.key());
      json += ':';
    }
    if (child.empty()) {
      append_json(json, child);
      continue;
    }
    json += child.is_object() ? '{' : '[';
    append_children(json, child, *kept);
    json += child.is_object() ? '}' : ']';
  }
}

void Redaction::append(std::string& json, std::string_view api_version, std::string_view kind,
                       Value object) const {
  const std::optional<Fields> named = named_fields(api_version, kind, object);
  const Fields* fields = named ? &*named : fields_of(api_version, kind);
  json += concat(R"({"apiVersion":)", json_string(api_version), R"(,"kind":)", json_string(kind));
  append_children(json, object, fields != nullptr ? *fields : of_other_kinds_);
  json += '}';
}

}  // namespace scoria::host
