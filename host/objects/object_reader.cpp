#include "objects/object_reader.hpp"

#include "objects/read_kinds.hpp"
#include "objects/read_pod.hpp"

namespace scoria::host {
namespace {

std::vector<ReadKind> built_in_kinds() {
  const auto owner = [](ApiKind api) {
    return ReadKind{std::move(api), BuiltIn::Owner, Scope::Namespace, false, true};
  };
  return {
      {.api = {"v1", "Namespace", "namespaces"}, .scope = Scope::Cluster, .observed = true},
      {{"scheduling.k8s.io/v1", "PriorityClass", "priorityclasses"}, BuiltIn::PriorityClass, Scope::Cluster},
      {{"scheduling.volcano.sh/v1beta1", "Queue", "queues"}, BuiltIn::Queue, Scope::Cluster},
      {{"v1", "Node", "nodes"}, BuiltIn::Node, Scope::Cluster, true},
      owner({"apps/v1", "ReplicaSet", "replicasets"}),
      owner({"apps/v1", "StatefulSet", "statefulsets"}),
      owner({"apps/v1", "DaemonSet", "daemonsets"}),
      owner({"batch/v1", "Job", "jobs"}),
      {{"scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups"}, BuiltIn::VolcanoGroup, Scope::Namespace},
      {{"scheduling.x-k8s.io/v1alpha1", "PodGroup", "podgroups"},
       BuiltIn::CoschedulingGroup,
       Scope::Namespace},
      {{"v1", "Pod", "pods"}, BuiltIn::Pod, Scope::Namespace, true},
  };
}

/// A manifest does not say whether its kind lives in namespaces. These of Kubernetes' own do.
Scope scope_of_observed(std::string_view kind) {
  constexpr auto namespaced = std::to_array<std::string_view>(
      {"CSIStorageCapacity", "ConfigMap", "Deployment", "Lease", "LimitRange", "PersistentVolumeClaim",
       "PodDisruptionBudget", "ReplicationController", "ResourceClaim", "ResourceClaimTemplate",
       "ResourceQuota", "Service"});
  return std::ranges::find(namespaced, kind) != namespaced.end() ? Scope::Namespace : Scope::AsWritten;
}

GroupApi group_api(BuiltIn built_in) {
  return built_in == BuiltIn::VolcanoGroup ? GroupApi::Volcano : GroupApi::Coscheduling;
}

void read_built_in(BuiltIn built_in, Meta meta, ResourceTable& resources, std::vector<Change>& changes) {
  switch (built_in) {
    case BuiltIn::None:
      break;
    case BuiltIn::PriorityClass:
      changes.emplace_back(read_priority_class(meta));
      break;
    case BuiltIn::Queue:
      changes.emplace_back(read_queue(std::move(meta), resources));
      break;
    case BuiltIn::Node:
      changes.emplace_back(read_node(std::move(meta), resources));
      break;
    case BuiltIn::Owner:
      changes.emplace_back(read_owner(meta));
      break;
    case BuiltIn::VolcanoGroup:
      changes.emplace_back(read_volcano_group(std::move(meta), resources));
      break;
    case BuiltIn::CoschedulingGroup:
      changes.emplace_back(read_coscheduling_group(std::move(meta), resources));
      break;
    case BuiltIn::Pod:
      changes.emplace_back(read_pod(std::move(meta), resources));
      break;
  }
}

bool can_have_problem(BuiltIn built_in) {
  return built_in == BuiltIn::Queue || built_in == BuiltIn::VolcanoGroup ||
         built_in == BuiltIn::CoschedulingGroup;
}

/// It keeps its place among the queues, so that what its pods hold still counts there.
Change with_problem(BuiltIn built_in, Meta meta, std::string problem) {
  const Value spec = meta.document.root()["spec"];
  if (built_in == BuiltIn::Queue) {
    return QueueObject{
        .meta = std::move(meta), .parent = spec["parent"].text(), .problem = std::move(problem)};
  }
  return GroupObject{.meta = std::move(meta),
                     .api = group_api(built_in),
                     .queue_name = spec["queue"].text(),
                     .priority_class = spec["priorityClassName"].text(),
                     .problem = std::move(problem)};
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
    if (find(api.api_version, api.kind) == nullptr)
      kinds_.push_back({.api = api, .scope = scope_of_observed(api.kind)});
    ReadKind& kind = kinds_[static_cast<size_t>(find(api.api_version, api.kind) - kinds_.data())];
    kind.api.selection.widen(api.selection);
    kind.observed = true;
    kind.metadata_only = false;
  }
}

const ReadKind* ObjectReader::find(std::string_view api_version, std::string_view kind) const {
  for (const ReadKind& known : kinds_) {
    if (known.api.kind == kind && known.api.api_version == api_version) return &known;
  }
  return nullptr;
}

void ObjectReader::read(const ReadKind& kind, const Document& document, std::vector<Change>& changes) {
  read(kind, document, false, changes);
}

void ObjectReader::read_leniently(const ReadKind& kind, const Document& document,
                                  std::vector<Change>& changes) {
  read(kind, document, can_have_problem(kind.built_in), changes);
}

void ObjectReader::read(const ReadKind& kind, const Document& document, bool lenient,
                        std::vector<Change>& changes) {
  const Value root = document.root();
  bool has_meta = false;
  try {
    Meta meta = read_meta(kind.api.kind, document, kind.scope);
    has_meta = true;
    read_built_in(kind.built_in, std::move(meta), resources_, changes);
  } catch (const FieldError& error) {
    if (!lenient || !has_meta) throw ObjectError(object_title(kind.api.kind, root, kind.scope), error, root);
    changes.push_back(
        with_problem(kind.built_in, read_meta(kind.api.kind, document, kind.scope), describe(error, root)));
  }
  if (kind.observed) {
    changes.emplace_back(
        observed(kind, namespace_of(root, kind.scope), root["metadata"]["name"].text(), document));
  }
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
      changes.emplace_back(
          GroupGone{group_api(kind.built_in), std::string(namespace_name), std::string(name)});
      break;
    case BuiltIn::Pod:
      changes.emplace_back(PodGone{whole_uid()});
      break;
  }
  if (kind.observed) changes.emplace_back(observed(kind, namespace_name, name, {}));
}

}  // namespace scoria::host
