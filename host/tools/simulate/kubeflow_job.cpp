#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>

#include "base/nearest_name.hpp"
#include "k8s/objects/resource_lists.hpp"
#include "tools/simulate/operators.hpp"

namespace scoria::host {
namespace {

/// Each kind has workers, and one role that leads them.
struct KubeflowKind {
  std::string_view api_version;
  std::string_view kind;
  std::string_view controller;
  std::string_view specs_key;
  std::string_view leader;
  int64_t default_workers;
};

constexpr KubeflowKind pytorch_job{"kubeflow.org/v1",     "PyTorchJob", "pytorchjob-controller",
                                   "pytorchReplicaSpecs", "Master",     1};
constexpr KubeflowKind old_mpi_job{"kubeflow.org/v1", "MPIJob",   "mpijob-controller",
                                   "mpiReplicaSpecs", "Launcher", 0};
constexpr KubeflowKind mpi_job{"kubeflow.org/v2beta1", "MPIJob",   "mpi-operator",
                               "mpiReplicaSpecs",      "Launcher", 0};

class KubeflowJob {
 public:
  KubeflowJob(Operator& job, const KubeflowKind& kind)
      : job_(job), kind_(kind), policy_(as_object(job.spec["runPolicy"]["schedulingPolicy"])) {
    job_.words["operator"] = kind.controller;
    job_.words["group"] = job.workload.name();
    read_roles();
    gang_ = {.name = std::string(job.workload.name()),
             .min_member = as_count(policy_["minAvailable"]).value_or(leader_.count + workers_.count),
             .queue = as_string(policy_["queue"]),
             .priority_class = as_string(policy_["priorityClass"])};
  }

  void expand_pytorch() {
    add_training_group();
    if (leader_.count > 0) workers_.patch({"pytorch-waits-for-master"});
    add_indexed(leader_.patch({"training-master"}), 0, leader_.count);
    // Without a master, the first worker is labelled as one.
    const int64_t stand_ins = leader_.count > 0 ? 0 : std::min<int64_t>(workers_.count, 1);
    add_indexed(ReplicaPods(workers_).patch({"training-master"}), 0, stand_ins);
    add_indexed(workers_, stand_ins, workers_.count);
  }

  void expand_old_mpi() {
    require_launcher();
    add_training_group();
    job_.add_pod(leader_.patch({"training-master", "mpi-kubectl-delivery"}), launcher_name(), job_.owner());
    add_indexed(workers_, 0, workers_.count);
  }

  void expand_mpi() {
    require_launcher();
    if (gang_.queue.empty())
      gang_.queue = job_.workload.root()["metadata"]["annotations"][keys::queue_name].text();
    for (ReplicaPods* set : {&leader_, &workers_}) {
      set->patch({"mpi-operator"});
      if (gang_.priority_class.empty()) gang_.priority_class = priority_class_of(*set);
    }
    const bool launches = launcher_comes();
    add_group(PodSum::RequestsAndLimits);

    const bool launcher_works = as_boolean(job_.spec["runLauncherAsWorker"]);
    if (launcher_works) leader_.patch({"kubeflow-index"});
    if (launches) job_.add_job(launcher_name(), leader_);
    add_indexed(workers_, 0, workers_.count, launcher_works ? 1 : 0);
  }

 private:
  static std::string_view priority_class_of(const ReplicaPods& set) {
    return as_string(set.pod_template["spec"]["priorityClassName"]);
  }

  std::string launcher_name() const { return concat(job_.workload.name(), "-launcher"); }

  void read_roles() {
    const Value specs = as_object(job_.spec[kind_.specs_key]);
    if (specs.empty()) throw FieldError(job_.spec, concat(kind_.specs_key, " is missing"));
    for (const Value role : specs) {
      const bool leads = boost::iequals(role.key(), kind_.leader);
      if (!leads && !boost::iequals(role.key(), "Worker")) {
        throw FieldError(role, concat("the roles are ", kind_.leader, " and Worker",
                                      suggestion(role.key(), {kind_.leader, "Worker"})));
      }
      const int64_t count = as_count(role["replicas"]).value_or(leads ? 1 : kind_.default_workers);
      if (leads && count != 1) throw FieldError(role["replicas"], "it must be 1");
      ReplicaPods& set = leads ? leader_ : workers_;
      set = job_.pod_set(boost::to_lower_copy(std::string(role.key())), role, count, role["replicas"]);
      set.patch({"kubeflow", "in-group"});
    }
  }

  void require_launcher() const {
    if (leader_.count == 0) throw FieldError(job_.spec[kind_.specs_key], "Launcher is missing");
  }

  bool launcher_comes() {
    const Value policy = job_.spec["launcherCreationPolicy"];
    if (as_one_of(policy, {"AtStartup", "WaitForWorkersReady"}) != "WaitForWorkersReady") return true;
    if (workers_.count > 0 && gang_.min_member > workers_.count) {
      job_.warn(policy,
                "the launcher waits for the workers, and their gang for the launcher; "
                "set runPolicy.schedulingPolicy.minAvailable to the number of workers");
      return false;
    }
    workers_.patch({"in-role"});
    gang_.role_minimums["worker"] = std::min(gang_.min_member, workers_.count);
    return true;
  }

  void add_training_group() {
    for (ReplicaPods* set : {&leader_, &workers_}) set->patch({"training-operator", "in-role"});
    gang_.annotation_prefix = "";
    add_group(PodSum::RequestsOrLimits);
  }

  /// Unless the job says otherwise, the group asks for its first pods, those of the higher priority first.
  void add_group(PodSum sum) {
    std::array sets{&leader_, &workers_};
    std::ranges::stable_sort(sets, std::greater(), [&](const ReplicaPods* set) {
      return job_.owners.priority_of(priority_class_of(*set));
    });
    int64_t left = policy_["minResources"] ? 0 : gang_.min_member;
    for (const ReplicaPods* set : sets) {
      gang_.add_resources(set->pod_template, std::min(left, set->count), sum);
      left -= set->count;
    }
    for (const auto& [name, quantity] : read_needed_amounts(policy_["minResources"]))
      gang_.min_resources[name] = quantity;
    job_.add_group(gang_, job_.owner());
  }

  void add_indexed(ReplicaPods set, int64_t first, int64_t end, int64_t label_offset = 0) {
    set.patch({"kubeflow-index"});
    for (int64_t i = first; i < end; ++i) {
      job_.words["index"] = concat(i + label_offset);
      job_.add_pod(set, concat(job_.workload.name(), "-", set.role, "-", i), job_.owner());
    }
  }

  Operator& job_;
  const KubeflowKind& kind_;
  Value policy_;
  ReplicaPods leader_;
  ReplicaPods workers_;
  GangPlan gang_;
};

}  // namespace

void expand_kubeflow_job(Operator& job) {
  if (job.rests(as_object(job.spec["runPolicy"])["suspend"])) return;
  const auto is = [&source = *job.workload.source](const KubeflowKind& kind) {
    return source.api_version == kind.api_version && source.kind == kind.kind;
  };
  if (is(pytorch_job)) return KubeflowJob(job, pytorch_job).expand_pytorch();
  if (is(old_mpi_job)) return KubeflowJob(job, old_mpi_job).expand_old_mpi();
  KubeflowJob(job, mpi_job).expand_mpi();
}

}  // namespace scoria::host
