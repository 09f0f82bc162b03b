// What the imitations of Kubeflow, KubeRay, JobSet and LeaderWorkerSet have in common.
#pragma once

#include "tools/simulate/object_maker.hpp"
#include "tools/simulate/owner_index.hpp"
#include "tools/simulate/pod_patches.hpp"

namespace scoria::host {

/// Pods that come from one template.
struct ReplicaPods {
  /// Adds the named patches.
  ReplicaPods& patch(std::initializer_list<std::string_view> names);

  std::string role;
  Value pod_template;
  int64_t count = 0;
  std::vector<Value> patches;
  PodExtras extras;
};

/// Operators add up a pod for their PodGroup's minResources in different ways.
enum class PodSum : uint8_t {
  RequestsOrLimits,   ///< A main container's limits count only if it has no requests at all.
  RequestsAndLimits,  ///< A main container's limit counts where that resource has no request.
  WholePod,           ///< The sum is what Kubernetes reserves.
};

/// A PodGroup of Volcano's. Its functions throw FieldError.
struct GangPlan {
  void add_resources(Value pod_template, int64_t pods, PodSum sum);

  std::string name;
  int64_t min_member = 0;
  std::string_view queue;
  std::string_view priority_class;
  std::map<std::string_view, Quantity> min_resources;
  /// A simulation makes at once the pods that an operator makes when others are ready. These minimums keep
  /// such a pod from completing the gang in place of one that it waits for.
  std::map<std::string, int64_t> role_minimums;
  /// The workload's annotations that start with this are copied.
  std::optional<std::string_view> annotation_prefix;
  std::string network_topology;  ///< It is JSON, or empty.
};

/// Makes the objects of one workload that the input lacks. Its functions throw FieldError.
class Operator {
 public:
  Operator(const InputObject& object, OwnerIndex& index, ObjectMaker& maker);

  /// Names the workload itself.
  OwnerName owner() const;
  /// Names an object between the workload and its pods, with the UID that the input knows it by.
  OwnerName owner(std::string_view api_version, std::string_view kind, std::string_view name) const;
  std::vector<Value> pods_of(const OwnerName& controller) const;

  /// Tells whether the workload has ended, or is suspended by this field. It logs the latter.
  bool rests(Value suspend) const;
  /// Logs a warning about one of the workload's fields.
  void warn(Value field, std::string_view message) const;

  /// Takes the template `key` of `holder`, and refuses more pods than memory could hold.
  ReplicaPods pod_set(std::string_view role, Value holder, int64_t count, Value count_field,
                      std::string_view key = "template");

  /// Returns false if a pod has that name already.
  bool add_pod(const ReplicaPods& set, const std::string& name, const OwnerName& controller);
  /// Does what Kubernetes does for a Job of this template, unless the input has that Job to do it.
  void add_job(const std::string& name, ReplicaPods set, Value job_template = {}, bool indexed = false);
  void add_group(const GangPlan& gang, const OwnerName& controller);

  const InputObject& workload;
  OwnerIndex& owners;
  const Value spec;
  PatchWords words;

 private:
  ObjectMaker& maker_;
};

/// The SHA-1 of "scope/name" in hexadecimal, by which JobSet and LeaderWorkerSet label their pods.
std::string label_hash(std::string_view scope, std::string_view name);

void expand_kubeflow_job(Operator& job);
void expand_ray_cluster(Operator& cluster);
void expand_ray_job(Operator& job);
void expand_job_set(Operator& set);
void expand_leader_worker_set(Operator& set);

}  // namespace scoria::host
