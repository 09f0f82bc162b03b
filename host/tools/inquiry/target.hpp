// Names a pod, a PodGroup or a workload as kubectl's users do, and finds the workload that owns an object.
#pragma once

#include <span>

#include "base/name_map.hpp"
#include "k8s/objects/manifests.hpp"

namespace scoria::host {

struct TargetKind {
  std::string_view title;  ///< Answers call it this.
  std::string_view api_version;
  std::string_view kind;
  std::string_view plural;
  std::string_view words;  ///< These name it before a slash. Commas part them, and tables show the first.
  /// Where other objects stand between the workload and its pods, this label of theirs has its name.
  std::string_view pod_label;
  std::string_view other_api_version;  ///< A second operator serves the kind in this version.

  std::string_view word() const { return words.substr(0, words.find(',')); }
};

/// A name without a kind is looked for in this order.
inline constexpr auto target_kinds = std::to_array<TargetKind>({
    {"Pod", "v1", "Pod", "pods", "pod,pods,po"},
    {"PodGroup", "scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups", "podgroup,podgroups,pg"},
    {"Volcano Job", "batch.volcano.sh/v1alpha1", "Job", "jobs", "vcjob,vcjobs,vj"},
    {"PyTorchJob", "kubeflow.org/v1", "PyTorchJob", "pytorchjobs", "pytorchjob,pytorchjobs"},
    {"MPIJob", "kubeflow.org/v2beta1", "MPIJob", "mpijobs", "mpijob,mpijobs", "", "kubeflow.org/v1"},
    {"RayJob", "ray.io/v1", "RayJob", "rayjobs", "rayjob,rayjobs"},
    {"RayCluster", "ray.io/v1", "RayCluster", "rayclusters", "raycluster,rayclusters"},
    {"JobSet", "jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets", "jobset,jobsets",
     "jobset.sigs.k8s.io/jobset-name"},
    {"LeaderWorkerSet", "leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "leaderworkersets",
     "leaderworkerset,leaderworkersets,lws", "leaderworkerset.sigs.k8s.io/name"},
    {"Job", "batch/v1", "Job", "jobs", "job,jobs"},
    {"Deployment", "apps/v1", "Deployment", "deployments", "deployment,deployments,deploy"},
    {"StatefulSet", "apps/v1", "StatefulSet", "statefulsets", "statefulset,statefulsets,sts"},
    {"ReplicaSet", "apps/v1", "ReplicaSet", "replicasets", "replicaset,replicasets,rs"},
    {"DaemonSet", "apps/v1", "DaemonSet", "daemonsets", "daemonset,daemonsets,ds"},
});
inline constexpr const TargetKind* pod_target = target_kinds.data();
inline constexpr const TargetKind* group_target = &target_kinds[1];

struct Target {
  bool operator==(const Target&) const = default;

  const TargetKind* kind = nullptr;
  std::string namespace_name;
  std::string name;
};

/// Returns all that NAME, KIND/NAME, NAMESPACE/NAME or NAMESPACE/KIND/NAME may mean, the likeliest first.
/// `kind_word` is the word before it and `chosen` the namespace of -n, if any. Throws InputError.
std::vector<Target> readings_of(std::string_view word, std::string_view chosen, std::string_view usual,
                                std::string_view kind_word = "");

/// Returns the RayCluster that a RayJob runs on, whose name may have a random part. Without one it has no
/// kind.
Target cluster_of_ray_job(Value ray_job);

class Workloads {
 public:
  /// The manifests must outlive this.
  explicit Workloads(std::span<const Manifest> manifests);

  /// Returns an absent value if the manifests lack it.
  Value find(const Target& target) const;
  /// The object's controller, which has no kind unless it is one of `target_kinds`.
  Target controller(Value object) const;
  /// The same, but with a Deployment in place of its ReplicaSet.
  Target owner(Value object) const;
  /// Tells whether the workload controls the object, by itself or through one other object.
  bool is_part_of(Value object, const Target& workload) const;

 private:
  NameMap<Value> objects_;
};

}  // namespace scoria::host
