#include "k8s/objects/read_pod.hpp"

#include "k8s/objects/metadata.hpp"
#include "k8s/objects/resource_lists.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view required_terms = "requiredDuringSchedulingIgnoredDuringExecution";

PodPhase read_phase(Value field) {
  const std::string_view phase = as_one_of(field, {"Pending", "Running", "Succeeded", "Failed", "Unknown"});
  if (phase == "Succeeded") return PodPhase::Succeeded;
  if (phase == "Failed") return PodPhase::Failed;
  return phase.empty() || phase == "Pending" ? PodPhase::Pending : PodPhase::Running;
}

bool uses_host_port(Value container, bool host_network) {
  bool uses = false;
  for (const Value port : as_object_list(container["ports"])) {
    const int32_t container_port = as_count(port["containerPort"]).value_or(0);
    uses |= as_count(port["hostPort"]).value_or(0) > 0 || (host_network && container_port > 0);
  }
  return uses;
}

void read_container_kinds(Value spec, PodObject& pod) {
  for (const Value container : as_object_list(spec["initContainers"]))
    pod.containers.push_back(is_sidecar(container) ? ContainerKind::Sidecar : ContainerKind::Init);
  const Value containers = as_object_list(spec["containers"]);
  if (containers.empty()) throw FieldError(spec, "a pod needs at least one entry in containers");
  pod.containers.insert(pod.containers.end(), containers.size(), ContainerKind::Main);
}

bool uses_host_ports(Value spec) {
  const bool host_network = as_boolean(spec["hostNetwork"]);
  bool uses = false;
  for (const Value container : spec["initContainers"])
    uses |= uses_host_port(container, host_network) && is_sidecar(container);
  for (const Value container : spec["containers"]) uses |= uses_host_port(container, host_network);
  return uses;
}

bool is_initialized(Value spec, Value status) {
  const ContainerStatuses statuses(status["initContainerStatuses"]);
  size_t plain = 0;
  size_t succeeded = 0;
  for (const Value container : spec["initContainers"]) {
    if (is_sidecar(container)) continue;
    ++plain;
    const Value ending = statuses.of(container)["state"]["terminated"];
    if (ending && as_int32(ending["exitCode"]).value_or(0) == 0) ++succeeded;
  }
  return plain > 0 && succeeded == plain;
}

RuleSet read_rules(Value spec, Value annotations) {
  RuleSet rules;
  as_object_list(spec["tolerations"]);
  rules.add(Rule::HostPorts, uses_host_ports(spec));
  const Value affinity = as_object(spec["affinity"]);
  rules.add(Rule::NodeAffinity, !as_string_map(spec["nodeSelector"]).empty());
  rules.add(Rule::NodeAffinity, as_object(as_object(affinity["nodeAffinity"])[required_terms]).is_object());
  for (const std::string_view side : {"podAffinity", "podAntiAffinity"}) {
    rules.add(Rule::PodAffinity, !as_object_list(as_object(affinity[side])[required_terms]).empty());
  }
  for (const Value spread : as_object_list(spec["topologySpreadConstraints"])) {
    rules.add(Rule::TopologySpread, as_one_of(spread["whenUnsatisfiable"],
                                              {"DoNotSchedule", "ScheduleAnyway"}) != "ScheduleAnyway");
  }
  for (const Value volume : as_object_list(spec["volumes"])) {
    rules.add(Rule::Volumes, as_object(volume["persistentVolumeClaim"]) || as_object(volume["ephemeral"]));
  }
  rules.add(Rule::ResourceClaims, !as_object_list(spec["resourceClaims"]).empty());
  rules.add(Rule::NetworkTopology, !annotations[keys::topology_tier].text().empty() &&
                                       annotations[keys::topology_mode].text() != "soft");
  const std::string_view numa_policy = annotations[keys::numa_policy].text();
  rules.add(Rule::NumaPolicy, !numa_policy.empty() && numa_policy != "none");
  return rules;
}

void read_owner(Value metadata, PodObject& pod) {
  const Value controller = controller_of(metadata);
  if (!controller) return;
  const std::string_view api_version = as_string(controller["apiVersion"]);
  const std::string_view kind = as_string(controller["kind"]);
  pod.owner_uid = required_string(controller, "uid");
  pod.owner_is_pod = api_version == "v1" && kind == "Pod";
  pod.owner_is_daemon_set = api_version == "apps/v1" && kind == "DaemonSet";
  pod.owner_is_service = api_version == "apps/v1" && !pod.owner_is_daemon_set;
  pod.owner_sizes_gang = api_version == "apps/v1"
                             ? kind == "ReplicaSet" || kind == "StatefulSet" || kind == "DaemonSet"
                             : api_version == "batch/v1" && kind == "Job";
}

void read_group(Value metadata, Value spec, PodObject& pod) {
  pod.group_name = implicit_group_name(pod.owner_uid.empty() ? pod.meta.uid : pod.owner_uid);
  const std::string_view named = metadata["annotations"][keys::group_name].text();
  const std::string_view coscheduled = metadata["labels"][keys::coscheduling_group].text();
  if (const std::string_view own = spec["schedulingGroup"]["podGroupName"].text(); !own.empty()) {
    pod.group_name = own;
    pod.group_api = GroupApi::Kubernetes;
    pod.group_is_implicit = false;
  } else if (const Value reference = spec["workloadRef"]) {
    const std::string_view replica = reference["podGroupReplicaKey"].text();
    pod.group_name = concat(reference["name"].text(), "/", reference["podGroup"].text(),
                            replica.empty() ? "" : "/", replica);
    pod.group_api = GroupApi::Workload;
    pod.group_is_implicit = false;
  } else if (!named.empty() && named != pod.group_name) {
    // Volcano's controller annotates every pod that has no group of its own kind, so that name says nothing.
    pod.group_name = named;
    pod.group_is_implicit = false;
  } else if (!coscheduled.empty()) {
    pod.group_name = coscheduled;
    pod.group_api = GroupApi::Coscheduling;
    pod.group_is_implicit = false;
  }
  pod.queue_name = metadata["annotations"][keys::queue_name].text();
  if (!pod.node_name.empty()) pod.charged_queue = metadata["annotations"][keys::charged_queue].text();
  pod.role = annotation_or_label(metadata, keys::role).text();
}

void read_run_times(Value root, PodObject& pod) {
  pod.time_limit = read_seconds(root["spec"]["activeDeadlineSeconds"]).value_or(0);
  if (pod.node_name.empty()) return;
  const Value recorded = root["metadata"]["annotations"][queue_time_limit_key];
  pod.queue_time_limit = Millis{std::max(parse_integer<int32_t>(recorded.text()).value_or(0), 0)} * 1000;
  pod.started = as_time(root["status"]["startTime"]);
  if (pod.phase != PodPhase::Succeeded && pod.phase != PodPhase::Failed) return;
  for (const Value container : root["status"]["containerStatuses"])
    pod.finished = std::max(pod.finished, as_time(container["state"]["terminated"]["finishedAt"]));
}

std::optional<Millis> read_scheduling_time(Value status) {
  for (const Value condition : status["conditions"]) {
    if (condition["type"].text() != "PodScheduled" || condition["status"].text() != "True") continue;
    return as_time(condition["lastTransitionTime"]);
  }
  return std::nullopt;
}

}  // namespace

PodObject read_pod(Meta meta, ResourceTable& table, FirstError& first) {
  PodObject pod{.meta = std::move(meta)};
  const Value root = pod.meta.document.root();
  const Value metadata = root["metadata"];
  const Value spec = root["spec"];
  const Value status = root["status"];
  first.attempt([&] {
    if (!as_object(spec)) throw FieldError(root, "spec is missing");
    as_object(status);
  });

  first.attempt([&] { pod.scheduler_name = as_string(spec["schedulerName"]); });
  if (pod.scheduler_name.empty()) pod.scheduler_name = "default-scheduler";
  first.attempt([&] { pod.node_name = as_string(spec["nodeName"]); });
  first.attempt([&] { pod.phase = read_phase(status["phase"]); });
  first.attempt([&] {
    pod.deletion_time = as_time(metadata["deletionTimestamp"]);
    pod.grace_period = read_seconds(spec["terminationGracePeriodSeconds"]).value_or(pod.grace_period);
    pod.scheduled = read_scheduling_time(status);
    const Value gates = as_object_list(spec["schedulingGates"]);
    pod.gated = !gates.empty();
    pod.queue_gated = gates.size() == 1 && gates.at(0)["name"].text() == keys::queue_gate;
  });
  first.attempt([&] { read_run_times(root, pod); });
  pod.asks_queue_gate = metadata["annotations"][keys::queue_gate].text() == "true";

  first.attempt([&] { read_container_kinds(spec, pod); });
  first.attempt([&] { pod.rules = read_rules(spec, metadata["annotations"]); });
  first.attempt([&] { pod.initialized = is_initialized(spec, status); });
  std::vector<UnnumberedAmount> request;
  if (!first.attempt([&] { request = read_pod_request(root); })) request = most_pod_may_request(root);
  for (const UnnumberedAmount amount : request) table.add_from_tenant(amount, pod.request, pod.unnumbered);

  first.attempt([&] {
    pod.priority = as_int32(spec["priority"]);
    pod.priority_class = as_string(spec["priorityClassName"]);
    pod.never_preempts = as_one_of(spec["preemptionPolicy"], {"PreemptLowerPriority", "Never"}) == "Never";
  });
  pod.preemptable = is_preemptable(metadata);

  first.attempt([&] { read_owner(metadata, pod); });
  first.attempt([&] {
    if (const Value group = as_object(spec["schedulingGroup"])) required_string(group, "podGroupName");
    for (const std::string_view key : {"name", "podGroup"}) {
      if (const Value reference = as_object(spec["workloadRef"])) required_string(reference, key);
    }
  });
  read_group(metadata, spec, pod);
  if (first.error) pod.problem = describe(*first.error, root);
  return pod;
}

}  // namespace scoria::host
