#include "base/json/reader.hpp"
#include "k8s/objects/resource_lists.hpp"
#include "tools/simulate/controllers.hpp"
#include "tools/simulate/operators.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view ray_queue_label = "volcano.sh/queue-name";
constexpr std::string_view ray_priority_label = "ray.io/priority-class-name";

std::string ray_group_name(std::string_view workload) {
  return concat("ray-", workload, "-pg");
}

/// The labels of a RayCluster or RayJob say how its gang is scheduled.
GangPlan ray_gang(std::string name, Value labels) {
  GangPlan gang{.name = std::move(name),
                .queue = labels[ray_queue_label].text(),
                .priority_class = labels[ray_priority_label].text(),
                .annotation_prefix = ""};
  if (const Value mode = labels[keys::topology_mode]) {
    JsonObject topology;
    topology.text("mode", as_one_of(mode, {"hard", "soft"}));
    if (const Value tier = labels["volcano.sh/network-topology-highest-tier-allowed"]) {
      const int32_t number = parse_integer<int32_t>(tier.text()).value_or(-1);
      if (number < 0) refuse(tier, "the number of a tier");
      topology.number("highestTierAllowed", number);
    }
    gang.network_topology = topology.json();
  }
  return gang;
}

/// The head and the workers of a RayCluster, or of the one in a RayJob.
class RayNodes {
 public:
  RayNodes(Operator& ray, Value spec, std::string group_name)
      : gang(ray_gang(std::move(group_name), ray.workload.root()["metadata"]["labels"])),
        ray_(ray),
        autoscales_(as_boolean(spec["enableInTreeAutoscaling"])) {
    ray_.words["group"] = gang.name;
    if (!as_object(spec["headGroupSpec"])) throw FieldError(spec, "headGroupSpec is missing");
    add_node_group("headgroup", spec["headGroupSpec"], 1, 1, 1);
    if (autoscales_) head().patches.push_back(autoscaler(as_object(spec["autoscalerOptions"])["resources"]));
    for (const Value group : as_object_list(spec["workerGroupSpecs"])) read_workers(group);
  }

  ReplicaPods& head() { return groups_.front().set; }

  /// Gives the pods what KubeRay gives to all of a gang.
  ReplicaPods joined(ReplicaPods set) const {
    for (const std::string_view key : {ray_queue_label, ray_priority_label}) {
      const std::string_view value = ray_.workload.root()["metadata"]["labels"][key].text();
      if (!value.empty()) set.extras.labels.emplace_back(key, value);
    }
    return set.patch({"ray", "in-group", "in-role"});
  }

  void require_each_group() {
    for (const NodeGroup& group : groups_) gang.role_minimums[group.set.role] = group.minimum;
  }

  void add_pods(const OwnerName& cluster) {
    std::map<std::string_view, int64_t> running;
    for (const Value pod : ray_.pods_of(cluster)) {
      if (is_active_pod(pod)) ++running[pod["metadata"]["labels"]["ray.io/group"].text()];
    }
    ray_.words["cluster"] = cluster.name;
    ray_.words["node-type"] = "head";
    if (running[head().role] == 0) ray_.add_pod(head(), concat(cluster.name, "-head"), cluster);
    ray_.words["node-type"] = "worker";
    for (NodeGroup& group : std::span(groups_).subspan(1)) {
      group.set.patch({"ray-worker"});
      if (group.hosts > 1) group.set.patch({"ray-multi-host"});
      for (int64_t i = running[group.set.role]; i < group.set.count; ++i) {
        ray_.words["replica"] = concat(i / group.hosts);
        ray_.words["host"] = concat(i % group.hosts);
        ray_.add_pod(group.set, concat(cluster.name, "-", group.set.role, "-worker-", i), cluster);
      }
    }
  }

  GangPlan gang;

 private:
  struct NodeGroup {
    ReplicaPods set;
    int64_t minimum;
    int64_t hosts;  ///< A replica has this many pods.
  };

  void read_workers(Value group) {
    const std::string_view name = required_string(group, "groupName");
    if (std::ranges::any_of(groups_, [&](const NodeGroup& other) { return other.set.role == name; }))
      throw FieldError(group["groupName"], "another group has the same name");
    if (as_boolean(group["suspend"])) return;
    const int32_t least = as_count(group["minReplicas"]).value_or(0);
    const int32_t most = as_count(group["maxReplicas"]).value_or(std::numeric_limits<int32_t>::max());
    if (least > most) throw FieldError(group["minReplicas"], "it is more than maxReplicas");
    const int32_t replicas = std::clamp(as_count(group["replicas"]).value_or(0), least, most);
    add_node_group(name, group, replicas, autoscales_ ? least : replicas,
                   as_count(group["numOfHosts"]).value_or(1));
  }

  void add_node_group(std::string_view name, Value field, int64_t replicas, int64_t least, int64_t hosts) {
    ReplicaPods set =
        joined(ray_.pod_set(name, field, replicas * hosts, field["replicas"])).patch({"ray-node"});
    for (const Value label : as_string_map(field["labels"])) {
      if (std::ranges::count(set.extras.labels, label.key(), &StringPairs::value_type::first) == 0)
        set.extras.labels.emplace_back(label.key(), label.text());
    }
    gang.min_member += least * hosts;
    gang.add_resources(set.pod_template, least * hosts, PodSum::RequestsAndLimits);
    groups_.push_back({std::move(set), least * hosts, hosts});
  }

  Value autoscaler(Value resources) {
    if (!as_object(resources)) return pod_patch("ray-autoscaler");
    JsonObject checked;
    for (const std::string_view key : {"requests", "limits"}) {
      JsonObject amounts;
      for (const auto& [name, quantity] : read_needed_amounts(resources[key]))
        amounts.text(name, format_quantity(unit_of(name), quantity));
      checked.object(key, amounts);
    }
    const std::string patch =
        concat(R"({"spec":{"containers":[{"name":"autoscaler","resources":)", checked.json(), "}]}}");
    autoscaler_ = parse_json(patch).value_or(Document());
    return autoscaler_.root();
  }

  Operator& ray_;
  bool autoscales_;
  std::vector<NodeGroup> groups_;  ///< The head's comes first.
  Document autoscaler_;
};

/// KubeRay gives a RayJob's cluster a random name, which its status or its pods may tell.
std::string_view cluster_name_of(const Operator& job, std::string_view group) {
  const std::string_view in_status = job.workload.root()["status"]["rayClusterName"].text();
  if (!in_status.empty()) return in_status;
  for (const Value pod : job.owners.members(job.workload.namespace_name(), group)) {
    if (const Value label = pod["metadata"]["labels"]["ray.io/cluster"]) return label.text();
  }
  return job.workload.name();
}

}  // namespace

void expand_ray_cluster(Operator& cluster) {
  if (cluster.rests(cluster.spec["suspend"])) return;
  const Value labels = cluster.workload.root()["metadata"]["labels"];
  const Value job = labels["ray.io/originated-from-crd"].text() == "RayJob"
                        ? labels["ray.io/originated-from-cr-name"]
                        : Value();
  RayNodes nodes(cluster, cluster.spec, ray_group_name(job ? job.text() : cluster.workload.name()));
  const Manifest& source = *cluster.workload.source;
  if (cluster.owners.find(source.api_version, "RayJob", cluster.workload.namespace_name(), job.text()) ==
      nullptr)
    cluster.add_group(nodes.gang, cluster.owner());
  nodes.add_pods(cluster.owner());
}

void expand_ray_job(Operator& job) {
  const std::string_view state = job.workload.root()["status"]["jobDeploymentStatus"].text();
  if (state == "Complete" || state == "Failed" || job.rests(job.spec["suspend"])) return;
  if (const Value selector = as_object(job.spec["clusterSelector"]); !selector.empty())
    return job.warn(selector, "a RayJob on an existing cluster has no gang, and makes no pods here");
  if (!as_object(job.spec["rayClusterSpec"])) throw FieldError(job.spec, "rayClusterSpec is missing");

  RayNodes nodes(job, job.spec["rayClusterSpec"], ray_group_name(job.workload.name()));
  const std::string_view mode =
      as_one_of(job.spec["submissionMode"], {"K8sJobMode", "HTTPMode", "InteractiveMode", "SidecarMode"});
  const bool has_submitter = mode.empty() || mode == "K8sJobMode";
  ReplicaPods submitter{.role = "submittergroup", .pod_template = pod_patch("ray-submitter")};
  if (has_submitter && job.spec["submitterPodTemplate"])
    submitter = job.pod_set(submitter.role, job.spec, 1, {}, "submitterPodTemplate");
  if (has_submitter) nodes.require_each_group();
  if (mode == "SidecarMode") nodes.head().patch({"ray-submitter"});
  if (has_submitter || mode == "SidecarMode")
    nodes.gang.add_resources(submitter.pod_template, 1, PodSum::RequestsAndLimits);
  job.add_group(nodes.gang, job.owner());

  const std::string_view api_version = job.workload.source->api_version;
  const std::string_view cluster = cluster_name_of(job, nodes.gang.name);
  if (job.owners.find(api_version, "RayCluster", job.workload.namespace_name(), cluster) == nullptr)
    nodes.add_pods(job.owner(api_version, "RayCluster", cluster));
  if (has_submitter) job.add_job(std::string(job.workload.name()), nodes.joined(submitter));
}

}  // namespace scoria::host
