#include <spdlog/spdlog.h>

#include "base/json/writer.hpp"
#include "tools/simulate/controllers.hpp"
#include "tools/simulate/operators.hpp"

namespace scoria::host {
namespace {

int64_t jobs_in(Value replicated_job) {
  return as_count(replicated_job["replicas"]).value_or(1);
}

bool mounts(Value pod_spec, std::string_view volume) {
  for (const std::string_view list : {"initContainers", "containers"}) {
    for (const Value container : pod_spec[list]) {
      for (const Value mount : container["volumeMounts"]) {
        if (mount["name"].text() == volume) return true;
      }
    }
  }
  return false;
}

/// JobSet makes no PodGroup. Each of its Jobs is a gang by its own annotations, as any Job is.
class JobSet {
 public:
  explicit JobSet(Operator& set) : set_(set), jobs_(as_object_list(set.spec["replicatedJobs"])) {}

  void expand() {
    if (jobs_.empty()) throw FieldError(set_.spec, "replicatedJobs is missing");
    int64_t total = 0;
    for (const Value job : jobs_) {
      if (!replicas_.emplace(required_string(job, "name"), jobs_in(job)).second)
        throw FieldError(job["name"], "an earlier job has the same name");
      total += jobs_in(job);
    }
    set_.words["global-replicas"] = concat(total);
    int64_t first = 0;
    for (const Value job : jobs_) {
      if (!is_complete(job["name"].text()) && !awaits_completion(job)) add_jobs(job, first);
      first += jobs_in(job);
    }
  }

 private:
  bool is_complete(std::string_view name) const {
    return std::ranges::any_of(set_.workload.root()["status"]["replicatedJobsStatus"], [&](Value status) {
      return status["name"].text() == name && status["succeeded"].integer().value_or(0) >= replicas_.at(name);
    });
  }

  bool awaits_completion(Value job) const {
    for (const Value other : as_object_list(job["dependsOn"])) {
      const std::string_view name = required_string(other, "name");
      if (!replicas_.contains(name)) refuse(other["name"], "one of the replicatedJobs");
      if (as_one_of(other["status"], {"Ready", "Complete"}) != "Complete" || is_complete(name)) continue;
      spdlog::info("{}: {} makes no pods until {} is complete",
                   object_title("JobSet", set_.workload.root(), Scope::Namespace),
                   printable(job["name"].text()), printable(name));
      return true;
    }
    return false;
  }

  void add_exclusive_placement(Value job_template, ReplicaPods& pods) {
    constexpr std::string_view topology = "alpha.jobset.sigs.k8s.io/exclusive-topology";
    Value annotations = as_string_map(as_object(job_template["metadata"])["annotations"]);
    if (!annotations[topology]) annotations = set_.workload.root()["metadata"]["annotations"];
    if (!annotations[topology]) return;
    set_.words["topology"] = annotations[topology].text();
    set_.words["priority"] =
        concat(set_.owners.priority_of(pods.pod_template["spec"]["priorityClassName"].text()));
    const bool labelled = static_cast<bool>(annotations["alpha.jobset.sigs.k8s.io/node-selector"]);
    pods.patch({labelled ? "jobset-labelled-nodes" : "jobset-exclusive"});
  }

  void add_claims(ReplicaPods& pods) const {
    for (const Value policy : as_object_list(set_.spec["volumeClaimPolicies"])) {
      for (const Value claim : as_object_list(policy["templates"])) {
        const std::string_view volume = as_string(claim["metadata"]["name"]);
        if (mounts(pods.pod_template["spec"], volume))
          pods.extras.claims.emplace_back(volume, concat(volume, "-", set_.workload.name()));
      }
    }
  }

  void add_jobs(Value job, int64_t first) {
    const Value job_template = as_object(job["template"]);
    const Value spec = as_object(job_template["spec"]);
    if (!spec) throw FieldError(job, "template.spec is missing");
    const int64_t each = pods_of_job(spec, 0, {});
    if (each == 0) return;
    ReplicaPods pods = set_.pod_set(job["name"].text(), spec, jobs_in(job) * each, job["replicas"]);
    pods.patch({"jobset"});
    add_exclusive_placement(job_template, pods);
    add_claims(pods);
    as_string_map(job_template["metadata"]["labels"]);
    const bool indexed = as_one_of(spec["completionMode"], {"Indexed", "NonIndexed"}) != "NonIndexed";
    set_.words["replicas"] = concat(jobs_in(job));
    set_.words["job-group"] = job["groupName"] ? as_string(job["groupName"]) : "default";
    for (int64_t i = 0; i < jobs_in(job); ++i) {
      const std::string name = concat(set_.workload.name(), "-", pods.role, "-", i);
      set_.words["job-index"] = concat(i);
      set_.words["global-index"] = concat(first + i);
      set_.words["key"] = label_hash(set_.workload.namespace_name(), name);
      set_.add_job(name, pods, job_template, indexed);
    }
  }

  Operator& set_;
  Value jobs_;
  std::map<std::string_view, int64_t> replicas_;
};

}  // namespace

void expand_job_set(Operator& set) {
  if (!set.rests(set.spec["suspend"])) JobSet(set).expand();
}

}  // namespace scoria::host
