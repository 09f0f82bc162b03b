// Tells which pods, ReplicaSets and PodGroups of the input belong to which workload. It goes by names,
// because a manifest that is laid over a cluster has no UID.
#pragma once

#include "tools/simulate/input.hpp"

namespace scoria::host {

class OwnerIndex {
 public:
  /// The objects must outlive it. Throws InputError.
  explicit OwnerIndex(std::span<const InputObject> objects);

  /// The objects of one kind that the workload controls. A Deployment controls its ReplicaSets' pods too.
  std::vector<Value> children(const InputObject& workload, BuiltIn kind) const;
  /// The same for an owner that need not be in the input.
  std::vector<Value> children(std::string_view api_version, std::string_view owner_kind,
                              std::string_view namespace_name, std::string_view name, BuiltIn kind) const;
  /// The pods of RayClusters that name this PodGroup.
  std::span<const Value> members(std::string_view namespace_name, std::string_view group) const;

  /// Returns null if the input has no such object.
  const InputObject* find(std::string_view api_version, std::string_view kind,
                          std::string_view namespace_name, std::string_view name) const;

  /// Tells whether the object is a ReplicaSet whose Deployment is in the input.
  bool has_deployment(const InputObject& object) const;

  /// Returns the input's pod of that name, if there is one.
  Value pod_named(std::string_view namespace_name, std::string_view name) const;
  /// Tells whether the input has a PodGroup of Volcano's with that name.
  bool has_group(std::string_view namespace_name, std::string_view name) const;

  /// Takes a name for a new pod. Returns false if a pod has it already.
  bool claim_pod_name(std::string_view namespace_name, std::string_view name);

  /// A class that the input lacks counts as 0.
  int64_t priority_of(std::string_view priority_class) const;

 private:
  void adopt(const InputObject& object);

  NameMap<const InputObject*> by_name_;  ///< A pod that a workload has made has null.
  NameMap<std::vector<const InputObject*>> children_;
  NameMap<std::vector<Value>> members_;
};

}  // namespace scoria::host
