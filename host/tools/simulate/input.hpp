// Selects the objects of a simulation's input that anything uses.
#pragma once

#include "k8s/objects/manifests.hpp"
#include "k8s/objects/object_reader.hpp"

namespace scoria::host {

/// The kinds that become pods.
enum class Workload : uint8_t {
  None,
  Deployment,
  ReplicaSet,
  StatefulSet,
  Job,
  VolcanoJob,
  KubeflowJob,
  RayCluster,
  RayJob,
  JobSet,
  LeaderWorkerSet
};

struct InputObject {
  Value root() const { return document.root(); }
  std::string_view name() const { return root()["metadata"]["name"].text(); }
  Scope scope() const { return kind != nullptr ? kind->scope : Scope::Namespace; }
  std::string_view namespace_name() const { return namespace_of(root(), scope()); }
  /// Returns its UID, or else the one that is made up for an object of this kind and name.
  std::string uid_as(std::string_view kind_name) const;
  bool is(BuiltIn built_in) const { return kind != nullptr && kind->built_in == built_in; }

  /// Throws an InputError that points at the field, or at the one that it was copied from.
  [[noreturn]] void fail(const FieldError& error) const;

  const Manifest* source = nullptr;
  const ReadKind* kind = nullptr;  ///< A workload that the scheduler never sees has no kind.
  Workload workload = Workload::None;
  Document document;
  Value pattern;  ///< An object that a workload made is modelled on this part of it.
};

/// Keeps the input's order. A later object of the same name takes an earlier one's place. Warns of
/// misspelt fields and of skipped kinds. Throws InputError.
std::vector<InputObject> select_objects(std::span<const Manifest> manifests, const ObjectReader& reader);

/// The latest time at which one of them was created or started, or changed a condition.
std::optional<Millis> latest_time(std::span<const InputObject> objects);

}  // namespace scoria::host
