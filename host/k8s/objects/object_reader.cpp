#include "k8s/objects/object_reader.hpp"

#include "k8s/objects/read_kinds.hpp"
#include "k8s/objects/read_pod.hpp"
#include "k8s/objects/resource_lists.hpp"

namespace scoria::host {
namespace {

std::vector<ReadKind> built_in_kinds() {
  const auto owner = [](ApiKind api) {
    return ReadKind{std::move(api), BuiltIn::Owner, Scope::Namespace, false, true};
  };
  const auto group = [](GroupApi api, BuiltIn built_in, std::vector<std::string> api_versions = {}) {
    const GroupKind& kind = group_kind(api);
    return ReadKind{.api = {std::string(kind.api_version),
                            "PodGroup",
                            std::string(kind.plural),
                            {.api_versions = std::move(api_versions)}},
                    .built_in = built_in,
                    .scope = Scope::Namespace,
                    .group_api = api};
  };
  return {
      {.api = {"v1", "Namespace", "namespaces"}, .scope = Scope::Cluster, .observed = true},
      {{"scheduling.k8s.io/v1", "PriorityClass", "priorityclasses"}, BuiltIn::PriorityClass, Scope::Cluster},
      {{"scheduling.volcano.sh/v1beta1", "Queue", "queues"}, BuiltIn::Queue, Scope::Cluster},
      {{"v1", "Node", "nodes"}, BuiltIn::Node, Scope::Cluster, true},
      owner({"apps/v1", "ReplicaSet", "replicasets"}),
      owner({"apps/v1", "StatefulSet", "statefulsets"}),
      owner({"apps/v1", "DaemonSet", "daemonsets"}),
      // A Job's spec has its time limit.
      {{"batch/v1", "Job", "jobs"}, BuiltIn::Owner, Scope::Namespace},
      {{"batch.volcano.sh/v1alpha1", "Job", "jobs"}, BuiltIn::Owner, Scope::Namespace},
      group(GroupApi::Volcano, BuiltIn::VolcanoGroup),
      group(GroupApi::Coscheduling, BuiltIn::CoschedulingGroup),
      group(GroupApi::Kubernetes, BuiltIn::KubernetesGroup,
            {"scheduling.k8s.io/v1beta1", "scheduling.k8s.io/v1alpha3", "scheduling.k8s.io/v1alpha2"}),
      {.api = {std::string(group_kind(GroupApi::Workload).api_version), "Workload", "workloads"},
       .scope = Scope::Namespace,
       .observed = true},
      {{"v1", "Pod", "pods"}, BuiltIn::Pod, Scope::Namespace, true},
  };
}

/// A manifest does not say whether its kind lives in namespaces. These built-in kinds of Kubernetes do.
Scope scope_of_observed(std::string_view kind) {
  constexpr auto namespaced = std::to_array<std::string_view>(
      {"CSIStorageCapacity", "ConfigMap", "Deployment", "Lease", "LimitRange", "PersistentVolumeClaim",
       "PodDisruptionBudget", "ReplicationController", "ResourceClaim", "ResourceClaimTemplate",
       "ResourceQuota", "Service"});
  return std::ranges::find(namespaced, kind) != namespaced.end() ? Scope::Namespace : Scope::AsWritten;
}

/// It throws FieldError, except that a pod is read part by part.
void read_built_in(BuiltIn built_in, Meta meta, ResourceTable& resources, FirstError& first,
                   std::vector<Change>& changes) {
  switch (built_in) {
    case BuiltIn::None:
      break;
    case BuiltIn::PriorityClass:
      return changes.push_back(read_priority_class(meta));
    case BuiltIn::Queue:
      return changes.push_back(read_queue(std::move(meta), resources));
    case BuiltIn::Node:
      return changes.push_back(read_node(std::move(meta), resources));
    case BuiltIn::Owner:
      return changes.push_back(read_owner(meta));
    case BuiltIn::VolcanoGroup:
      return changes.push_back(read_volcano_group(std::move(meta), resources));
    case BuiltIn::CoschedulingGroup:
      return changes.push_back(read_coscheduling_group(std::move(meta), resources));
    case BuiltIn::KubernetesGroup:
      return changes.push_back(read_kubernetes_group(std::move(meta)));
    case BuiltIn::Pod:
      return changes.push_back(read_pod(std::move(meta), resources, first));
  }
}

/// An unreadable Queue keeps its place in the tree, so that its pods still count there, and as much of its
/// share as can be read, so that no other queue takes that.
QueueObject unreadable_queue(Meta meta, ResourceTable& resources, std::string problem) {
  const Value spec = meta.document.root()["spec"];
  QueueObject queue{.meta = std::move(meta),
                    .parent = spec["parent"].text(),
                    .reclaimable = false,
                    .problem = std::move(problem)};
  FirstError ignored;
  ignored.attempt([&] { queue.deserved = read_resource_list(spec["deserved"], resources); });
  ignored.attempt([&] { queue.guarantee = read_needed_resources(spec["guarantee"]["resource"], resources); });
  return queue;
}

/// What stands for an object that cannot be read, and frees no room and lifts no limit.
void add_stand_in(const ReadKind& kind, Meta meta, ResourceTable& resources, const std::string& problem,
                  std::vector<Change>& changes) {
  const Value root = meta.document.root();
  if (kind.built_in == BuiltIn::Queue) {
    changes.emplace_back(unreadable_queue(std::move(meta), resources, problem));
  } else if (kind.built_in == BuiltIn::Node) {
    changes.emplace_back(NodeObject{.meta = std::move(meta), .ready = false});
  } else if (kind.built_in == BuiltIn::PriorityClass) {
    changes.emplace_back(
        PriorityClassObject{.name = std::string(meta.name),
                            .value = parse_integer<int32_t>(root["value"].text()).value_or(0),
                            .never_preempts = true});
  } else if (kind.group_api) {
    changes.emplace_back(GroupObject{.meta = std::move(meta),
                                     .api = *kind.group_api,
                                     .queue_name = root["spec"]["queue"].text(),
                                     .priority_class = root["spec"]["priorityClassName"].text(),
                                     .problem = problem});
  }
}

ObservedObject observed(const ReadKind& kind, std::string_view namespace_name, std::string_view name,
                        Document document) {
  return {kind.api.api_version, kind.api.kind, std::string(namespace_name), std::string(name),
          std::move(document)};
}

}  // namespace

ObjectReader::ObjectReader(ResourceTable& resources, std::span<const ApiKind> observed)
    : resources_(resources), kinds_(built_in_kinds()) {
  for (const ApiKind& api : observed) {
    const auto known = std::ranges::find_if(kinds_, [&api](const ReadKind& each) {
      return each.api.kind == api.kind && each.api.api_version == api.api_version;
    });
    ReadKind& kind = known != kinds_.end()
                         ? *known
                         : kinds_.emplace_back(ReadKind{.api = api, .scope = scope_of_observed(api.kind)});
    kind.api.selection.widen(api.selection);
    kind.observed = true;
    kind.metadata_only = false;
  }
}

const ReadKind* ObjectReader::find(std::string_view api_version, std::string_view kind) const {
  const ReadKind* found = nullptr;
  for (const ReadKind& known : kinds_) {
    if (!known.api.covers(api_version, kind)) continue;
    if (known.api.api_version == api_version) return &known;
    found = &known;
  }
  return found;
}

void ObjectReader::read(const ReadKind& kind, const Document& document, std::vector<Change>& changes) {
  const size_t size_before = changes.size();
  if (std::optional<ObjectError> error = read_leniently(kind, document, changes)) {
    changes.erase(changes.begin() + static_cast<std::ptrdiff_t>(size_before), changes.end());
    throw std::move(*error);
  }
}

std::optional<ObjectError> ObjectReader::read_leniently(const ReadKind& kind, const Document& document,
                                                        std::vector<Change>& changes) {
  const Value root = document.root();
  FirstError first;
  const auto error = [&]() -> std::optional<ObjectError> {
    if (!first.error) return std::nullopt;
    return ObjectError(object_title(kind.api.kind, root, kind.scope), *first.error, root);
  };
  Meta meta;
  // The API server has checked the metadata of every object that it serves.
  if (!first.attempt([&] { meta = read_meta(kind.api.kind, document, kind.scope); })) return error();
  if (!first.attempt([&] { read_built_in(kind.built_in, std::move(meta), resources_, first, changes); })) {
    add_stand_in(kind, read_meta(kind.api.kind, document, kind.scope), resources_,
                 describe(*first.error, root), changes);
  }
  if (kind.observed) {
    changes.emplace_back(
        observed(kind, namespace_of(root, kind.scope), root["metadata"]["name"].text(), document));
  }
  return error();
}

void ObjectReader::remove(const ReadKind& kind, std::string_view namespace_name, std::string_view name,
                          std::string_view uid, std::vector<Change>& changes) {
  if (kind.scope == Scope::Cluster) namespace_name = "";
  if (kind.scope == Scope::Namespace && namespace_name.empty()) namespace_name = "default";
  const auto whole_uid = [&] {
    return uid.empty() ? made_up_uid(kind.api.kind, namespace_name, name) : std::string(uid);
  };
  switch (kind.built_in) {
    case BuiltIn::None:
      break;
    case BuiltIn::PriorityClass:
      changes.emplace_back(PriorityClassGone{std::string(name)});
      break;
    case BuiltIn::Queue:
      changes.emplace_back(QueueGone{std::string(name)});
      break;
    case BuiltIn::Node:
      changes.emplace_back(NodeGone{std::string(name)});
      break;
    case BuiltIn::Owner:
      changes.emplace_back(OwnerGone{whole_uid()});
      break;
    case BuiltIn::VolcanoGroup:
    case BuiltIn::CoschedulingGroup:
    case BuiltIn::KubernetesGroup:
      if (kind.group_api)
        changes.emplace_back(GroupGone{*kind.group_api, std::string(namespace_name), std::string(name)});
      break;
    case BuiltIn::Pod:
      changes.emplace_back(PodGone{whole_uid()});
      break;
  }
  if (kind.observed) changes.emplace_back(observed(kind, namespace_name, name, {}));
}

}  // namespace scoria::host
