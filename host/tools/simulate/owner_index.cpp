#include "tools/simulate/owner_index.hpp"

namespace scoria::host {
namespace {

std::string key_of(std::string_view kind, std::string_view namespace_name, std::string_view name) {
  return concat(kind, " ", namespace_name, "/", name);
}

std::string owner_key(std::string_view api_version, std::string_view kind, std::string_view namespace_name,
                      std::string_view name) {
  return concat(api_version, " ", key_of(kind, namespace_name, name));
}

std::string_view deployment_of(Value replica_set) {
  const Value controller = controller_of(replica_set["metadata"]);
  return controller["kind"].text() == "Deployment" ? controller["name"].text() : "";
}

bool is_replica_set(const InputObject& object) {
  return object.source->kind == "ReplicaSet";
}

}  // namespace

OwnerIndex::OwnerIndex(std::span<const InputObject> objects) {
  for (const InputObject& object : objects) {
    // Volcano's prefix is empty, as that of every other kind is.
    const GroupApi group =
        object.kind != nullptr ? object.kind->group_api.value_or(GroupApi::Volcano) : GroupApi::Volcano;
    const std::string key = key_of(object.source->kind, object.namespace_name(), object.name());
    by_name_[concat(group_kind(group).key_prefix, key)] = &object;
  }
  // ReplicaSets go first, so that a fault in one is not blamed on its pod.
  for (const bool replica_sets : {true, false}) {
    for (const InputObject& object : objects) {
      try {
        if (is_replica_set(object) == replica_sets) adopt(object);
      } catch (const FieldError& error) {
        object.fail(error);
      }
    }
  }
}

void OwnerIndex::adopt(const InputObject& object) {
  const Value metadata = object.root()["metadata"];
  const Value controller = controller_of(metadata);
  if (!controller) return;
  const std::string_view namespace_name = object.namespace_name();
  const std::string_view kind = controller["kind"].text();
  const std::string_view name = controller["name"].text();
  children_[owner_key(controller["apiVersion"].text(), kind, namespace_name, name)].push_back(&object);
  // Only a RayJob's pods cannot be found by the name of their owner, which is random.
  if (const Value group = metadata["annotations"][keys::group_name]; group && kind == "RayCluster")
    members_[key_of("PodGroup", namespace_name, group.text())].push_back(object.root());
  if (kind != "ReplicaSet") return;

  // A Deployment names its ReplicaSets after itself and the hash that their pods carry.
  std::string_view deployment;
  const std::string suffix = concat("-", metadata["labels"]["pod-template-hash"].text());
  if (const auto* replica_set = find_in(by_name_, key_of(kind, namespace_name, name))) {
    deployment = deployment_of((*replica_set)->root());
  } else if (name.ends_with(suffix)) {
    deployment = name.substr(0, name.size() - suffix.size());
  }
  if (!deployment.empty())
    children_[owner_key("apps/v1", "Deployment", namespace_name, deployment)].push_back(&object);
}

std::vector<Value> OwnerIndex::children(const InputObject& workload, BuiltIn kind) const {
  const Manifest& source = *workload.source;
  return children(source.api_version, source.kind, workload.namespace_name(), workload.name(), kind);
}

std::vector<Value> OwnerIndex::children(std::string_view api_version, std::string_view owner_kind,
                                        std::string_view namespace_name, std::string_view name,
                                        BuiltIn kind) const {
  std::vector<Value> found;
  if (const auto* all = find_in(children_, owner_key(api_version, owner_kind, namespace_name, name))) {
    for (const InputObject* child : *all) {
      if (child->is(kind)) found.push_back(child->root());
    }
  }
  return found;
}

std::span<const Value> OwnerIndex::members(std::string_view namespace_name, std::string_view group) const {
  const auto* found = find_in(members_, key_of("PodGroup", namespace_name, group));
  return found != nullptr ? *found : std::span<const Value>();
}

const InputObject* OwnerIndex::find(std::string_view api_version, std::string_view kind,
                                    std::string_view namespace_name, std::string_view name) const {
  const auto* found = find_in(by_name_, key_of(kind, namespace_name, name));
  return found != nullptr && *found != nullptr && (*found)->source->api_version == api_version ? *found
                                                                                               : nullptr;
}

bool OwnerIndex::has_deployment(const InputObject& object) const {
  return is_replica_set(object) &&
         by_name_.contains(key_of("Deployment", object.namespace_name(), deployment_of(object.root())));
}

Value OwnerIndex::pod_named(std::string_view namespace_name, std::string_view name) const {
  const auto* found = find_in(by_name_, key_of("Pod", namespace_name, name));
  return found != nullptr && *found != nullptr ? (*found)->root() : Value();
}

bool OwnerIndex::has_group(std::string_view namespace_name, std::string_view name) const {
  return by_name_.contains(key_of("PodGroup", namespace_name, name));
}

bool OwnerIndex::claim_pod_name(std::string_view namespace_name, std::string_view name) {
  return by_name_.try_emplace(key_of("Pod", namespace_name, name)).second;
}

int64_t OwnerIndex::priority_of(std::string_view priority_class) const {
  const auto* found = find_in(by_name_, key_of("PriorityClass", "", priority_class));
  return found != nullptr ? (*found)->root()["value"].integer().value_or(0) : 0;
}

}  // namespace scoria::host
