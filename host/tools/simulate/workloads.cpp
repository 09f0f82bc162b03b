#include "tools/simulate/controllers.hpp"

#include "tools/simulate/operators.hpp"

namespace scoria::host {
namespace {

bool has_phase(Value pod, std::string_view phase) {
  return pod["status"]["phase"].text() == phase;
}

int64_t revision_of(Value replica_set) {
  return replica_set["metadata"]["annotations"]["deployment.kubernetes.io/revision"].integer().value_or(0);
}

/// A Deployment, ReplicaSet, StatefulSet or Job.
class Expansion {
 public:
  Expansion(const InputObject& workload, OwnerIndex& owners, ObjectMaker& maker)
      : workload_(workload),
        owners_(owners),
        maker_(maker),
        spec_(as_object(workload.root()["spec"])),
        pods_(owners.children(workload, BuiltIn::Pod)) {}

  void run(const Meta& meta) {
    const OwnerName owner = settle_owner(meta);
    // A dump of metadata alone stands for the owner and no more.
    if (!spec_ && workload_.kind != nullptr) return;
    if (!spec_) throw FieldError(workload_.root(), "spec is missing");
    if (workload_.workload == Workload::StatefulSet) {
      add_ordinals(owner);
    } else {
      add_replicas(owner);
    }
  }

 private:
  /// New pods join the owner of the ones that there are, since its UID names their gang.
  OwnerName settle_owner(const Meta& meta) {
    const bool implied = workload_.workload == Workload::Deployment;
    OwnerName owner{workload_.source->api_version, implied ? "ReplicaSet" : workload_.source->kind, meta.name,
                    meta.uid};
    const auto take = [&](Value named) {
      owner.name = named["name"].text();
      owner.uid =
          named["uid"] ? named["uid"].text() : made_up_uid(owner.kind, meta.namespace_name, owner.name);
    };
    if (const auto sets = owners_.children(workload_, BuiltIn::Owner); implied && !sets.empty()) {
      const Value newest = std::ranges::max(sets, {}, revision_of);
      take(newest["metadata"]);
      // Its annotations are the Deployment's, unless the Deployment has been laid over it.
      if (workload_.root()["metadata"]["uid"]) return owner;
    } else if (!pods_.empty() && (implied || !workload_.root()["metadata"]["uid"])) {
      take(controller_of(pods_.back()["metadata"]));
    }
    if (implied || owner.uid != meta.uid) maker_.add_owner(workload_, owner, workload_.root());
    return owner;
  }

  int64_t wanted_by_job() const {
    if (has_ended(workload_.root()) || as_boolean(spec_["suspend"])) return 0;
    return pods_of_job(spec_, as_count(workload_.root()["status"]["succeeded"]).value_or(0), pods_);
  }

  std::string pod_name(int64_t index) const { return concat(workload_.name(), "-", index); }

  void add_replicas(const OwnerName& owner) {
    const bool is_job = workload_.workload == Workload::Job;
    const int64_t wanted = is_job ? wanted_by_job() : as_count(spec_["replicas"]).value_or(1);
    int64_t missing = wanted - std::ranges::count_if(pods_, is_active_pod);
    const Value pod_template = maker_.allow_pods(spec_, missing, spec_[is_job ? "parallelism" : "replicas"]);

    // A pod that was written by hand stands for the replica whose name it has.
    for (int64_t i = 0; i < wanted && missing > 0; ++i) {
      const Value pod = owners_.pod_named(workload_.namespace_name(), pod_name(i));
      if (pod && !controller_of(pod["metadata"])) --missing;
    }
    PodExtras extras;
    if (is_job) {
      for (const char* key : {"job-name", "batch.kubernetes.io/job-name"})
        extras.labels.emplace_back(key, workload_.name());
    }
    for (int64_t i = 0; missing > 0; ++i) {
      const std::string name = pod_name(i);
      if (!owners_.claim_pod_name(workload_.namespace_name(), name)) continue;
      maker_.add_pod(workload_, pod_template, name, owner, extras);
      --missing;
    }
  }

  void add_ordinals(const OwnerName& owner) {
    const int64_t replicas = as_count(spec_["replicas"]).value_or(1);
    const int64_t start = as_count(as_object(spec_["ordinals"])["start"]).value_or(0);
    const Value pod_template = maker_.allow_pods(spec_, replicas, spec_["replicas"]);
    for (int64_t i = start; i < start + replicas; ++i) {
      const std::string name = pod_name(i);
      if (!owners_.claim_pod_name(workload_.namespace_name(), name)) continue;
      PodExtras extras{.labels = {{"statefulset.kubernetes.io/pod-name", name},
                                  {"apps.kubernetes.io/pod-index", concat(i)}}};
      for (const Value claim : as_object_list(spec_["volumeClaimTemplates"])) {
        const std::string_view volume = as_string(claim["metadata"]["name"]);
        extras.claims.emplace_back(volume, concat(volume, "-", name));
      }
      maker_.add_pod(workload_, pod_template, name, owner, extras);
    }
  }

  const InputObject& workload_;
  OwnerIndex& owners_;
  ObjectMaker& maker_;
  Value spec_;
  std::vector<Value> pods_;
};

void expand_workload(const InputObject& object, const Meta& meta, OwnerIndex& owners, ObjectMaker& maker) {
  const auto run = [&](void (*expand)(Operator&)) {
    Operator imitation(object, owners, maker);
    expand(imitation);
  };
  switch (object.workload) {
    case Workload::VolcanoJob:
      return expand_volcano_job(object, owners, maker);
    case Workload::KubeflowJob:
      return run(expand_kubeflow_job);
    case Workload::RayCluster:
      return run(expand_ray_cluster);
    case Workload::RayJob:
      return run(expand_ray_job);
    case Workload::JobSet:
      return run(expand_job_set);
    case Workload::LeaderWorkerSet:
      return run(expand_leader_worker_set);
    default:
      return Expansion(object, owners, maker).run(meta);
  }
}

}  // namespace

bool is_active_pod(Value pod) {
  return !pod["metadata"]["deletionTimestamp"] && !has_phase(pod, "Succeeded") && !has_phase(pod, "Failed");
}

bool has_ended(Value workload) {
  return std::ranges::any_of(
      as_object_list(as_object(workload["status"])["conditions"]), [](Value condition) {
        constexpr auto endings =
            std::to_array<std::string_view>({"Complete", "Completed", "Succeeded", "Failed"});
        return condition["status"].text() == "True" &&
               std::ranges::count(endings, condition["type"].text()) != 0;
      });
}

int64_t pods_of_job(Value spec, int64_t succeeded, std::span<const Value> pods) {
  const int64_t parallelism = as_count(spec["parallelism"]).value_or(1);
  succeeded = std::max<int64_t>(
      succeeded, std::ranges::count_if(pods, [](Value pod) { return has_phase(pod, "Succeeded"); }));
  if (const auto completions = as_count(spec["completions"]))
    return std::min(parallelism, *completions - succeeded);
  return succeeded > 0 ? 0 : parallelism;
}

std::vector<InputObject> expand_workloads(std::vector<InputObject> objects, const ObjectReader& reader) {
  const auto is_workload = [](const InputObject& object) { return object.workload != Workload::None; };
  if (std::ranges::none_of(objects, is_workload)) return objects;

  OwnerIndex owners(objects);
  std::vector<InputObject> expanded;
  ObjectMaker maker(reader, expanded);
  for (const InputObject& object : objects) {
    if (object.kind != nullptr) expanded.push_back(object);
    if (!is_workload(object) || owners.has_deployment(object)) continue;
    try {
      const Meta meta = read_meta(object.source->kind, object.document, Scope::Namespace);
      if (as_time(object.root()["metadata"]["deletionTimestamp"])) continue;
      expand_workload(object, meta, owners, maker);
    } catch (const FieldError& error) {
      object.fail(error);
    }
  }
  return expanded;
}

}  // namespace scoria::host
