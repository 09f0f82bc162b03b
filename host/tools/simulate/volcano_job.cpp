#include "tools/simulate/controllers.hpp"

#include "k8s/objects/resource_lists.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view partition_label = "volcano.sh/partition-id";

struct Task {
  std::string name;
  Value pod_template;
  Value partitions;
  std::string_view numa_policy;
  int64_t partition_size = 0;
  int64_t replicas = 0;
  int64_t minimum = 0;
  int64_t priority = 0;
};

bool is_over(Value job) {
  constexpr auto endings = std::to_array<std::string_view>(
      {"Aborting", "Aborted", "Completing", "Completed", "Terminating", "Terminated", "Failed"});
  return std::ranges::find(endings, job["status"]["state"]["phase"].text()) != endings.end();
}

class VolcanoJob {
 public:
  VolcanoJob(const InputObject& job, OwnerIndex& owners, ObjectMaker& maker)
      : job_(job), owners_(owners), maker_(maker), spec_(as_object(job.root()["spec"])) {}

  void expand() {
    if (as_object_list(spec_["tasks"]).empty()) throw FieldError(job_.root(), "spec.tasks is missing");
    for (const Value task : spec_["tasks"]) tasks_.push_back(read_task(task));

    const std::string_view uid = job_.root()["metadata"]["uid"].text();
    const OwnerName owner{job_.source->api_version, job_.source->kind, job_.name(),
                          job_.uid_as("VolcanoJob")};
    std::string group = concat(job_.name(), uid.empty() ? "" : "-", uid);
    if (const auto groups = owners_.children(job_, BuiltIn::VolcanoGroup); !groups.empty()) {
      group = groups.back()["metadata"]["name"].text();
    } else if (!owners_.has_group(job_.namespace_name(), group)) {
      maker_.add_group(job_, group, owner, group_spec().root(), job_.root());
    }
    for (const Task& task : tasks_) add_pods(task, group, owner);
  }

 private:
  Task read_task(Value field) {
    Task task{.name = std::string(as_string(field["name"])),
              .partitions = as_object(field["partitionPolicy"]),
              .numa_policy = as_string(field["topologyPolicy"]),
              .replicas = as_count(field["replicas"]).value_or(0)};
    if (task.name.empty()) task.name = concat("default", tasks_.size());
    if (std::ranges::find(tasks_, task.name, &Task::name) != tasks_.end()) {
      throw FieldError(field, "an earlier task has the same name");
    }
    task.pod_template = maker_.allow_pods(field, task.replicas, field["replicas"]);
    task.priority = owners_.priority_of(task.pod_template["spec"]["priorityClassName"].text());
    task.partition_size = as_count(task.partitions["partitionSize"]).value_or(0);
    const int64_t partitioned = task.partition_size * as_count(task.partitions["minPartitions"]).value_or(0);
    task.minimum = partitioned > 0 ? partitioned : task.replicas;
    if (const auto written = as_count(field["minAvailable"])) task.minimum = *written;
    if (task.minimum > task.replicas) throw FieldError(field, "its minimum is more than its replicas");
    return task;
  }

  /// The requests of `count` pods. Tasks of higher priority go first, and their minimums before any surplus
  /// if all minimums are covered.
  std::map<std::string_view, Quantity> resources_of_first(int64_t count, bool covers_minimums) const {
    std::vector<Task> tasks = tasks_;
    std::ranges::stable_sort(tasks, std::greater(), &Task::priority);
    std::map<std::string_view, Quantity> sum;
    const auto take = [&](Task& task, int64_t most) {
      const int64_t taken = std::min(count, most);
      count -= taken;
      task.replicas -= taken;
      for (const auto& [name, quantity] : read_pod_request(task.pod_template)) {
        if (taken > 0) sum[name] += quantity * taken;
      }
    };
    for (Task& task : tasks) take(task, covers_minimums ? task.minimum : 0);
    for (Task& task : tasks) take(task, task.replicas);
    return sum;
  }

  void copy_field(Value field, std::string_view key) {
    if (field) builder_.key(key).copy(field);
  }

  void write_subgroups() {
    builder_.key("subGroupPolicy").begin_array();
    for (const Task& task : tasks_) {
      if (!task.partitions) continue;
      builder_.begin_object().key("name").string(task.name);
      builder_.key("labelSelector").begin_object().key("matchLabels").begin_object();
      builder_.key(keys::role).string(task.name).end().end();
      builder_.key("matchLabelKeys").begin_array().string(partition_label).end();
      copy_field(task.partitions["partitionSize"], "subGroupSize");
      copy_field(task.partitions["minPartitions"], "minSubGroups");
      copy_field(task.partitions["networkTopology"], "networkTopology");
      builder_.end();
    }
    builder_.end();
  }

  Document group_spec() {
    builder_.begin_object();
    for (const std::string_view key : {"queue", "priorityClassName", "networkTopology"})
      copy_field(spec_[key], key);

    int64_t minimums = 0;
    builder_.key("minTaskMember").begin_object();
    for (const Task& task : tasks_) {
      builder_.key(task.name).scalar(SCORIA_NUMBER, concat(task.minimum));
      minimums += task.minimum;
    }
    const int64_t written = as_count(spec_["minAvailable"]).value_or(0);
    const int64_t min_member = written > 0 ? written : minimums;
    builder_.end().key("minMember").scalar(SCORIA_NUMBER, concat(min_member));

    builder_.key("minResources").begin_object();
    for (const auto& [name, quantity] : resources_of_first(min_member, min_member >= minimums)) {
      builder_.key(name).string(format_quantity(unit_of(name), quantity));
    }
    builder_.end();
    write_subgroups();
    return builder_.end().finish();
  }

  void add_pods(const Task& task, const std::string& group, const OwnerName& owner) {
    const std::string_view scheduler = as_string(spec_["schedulerName"]);
    PodExtras common;
    common.labels.emplace_back(keys::role, task.name);
    common.labels.emplace_back("volcano.sh/job-name", job_.name());
    common.annotations = common.labels;
    common.annotations.emplace_back(keys::group_name, group);
    if (!task.numa_policy.empty()) common.annotations.emplace_back(keys::numa_policy, task.numa_policy);
    if (const Value mark = annotation_or_label(job_.root()["metadata"], keys::preemptable)) {
      common.annotations.emplace_back(keys::preemptable, mark.text());
    }
    common.spec_defaults.emplace_back("schedulerName", scheduler.empty() ? "volcano" : scheduler);
    if (const std::string_view priority_class = as_string(spec_["priorityClassName"]);
        !priority_class.empty()) {
      common.spec_defaults.emplace_back("priorityClassName", priority_class);
    }

    for (int64_t i = 0; i < task.replicas; ++i) {
      const std::string name = concat(job_.name(), "-", task.name, "-", i);
      if (!owners_.claim_pod_name(job_.namespace_name(), name)) continue;
      PodExtras extras = common;
      extras.labels.emplace_back("volcano.sh/task-index", concat(i));
      if (task.partition_size > 0)
        extras.labels.emplace_back(partition_label, concat(i / task.partition_size));
      maker_.add_pod(job_, task.pod_template, name, owner, extras);
    }
  }

  const InputObject& job_;
  OwnerIndex& owners_;
  ObjectMaker& maker_;
  Value spec_;
  std::vector<Task> tasks_;
  DocumentBuilder builder_;
};

}  // namespace

void expand_volcano_job(const InputObject& job, OwnerIndex& owners, ObjectMaker& maker) {
  if (!is_over(job.root())) VolcanoJob(job, owners, maker).expand();
}

}  // namespace scoria::host
