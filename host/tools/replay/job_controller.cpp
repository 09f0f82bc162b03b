#include "tools/replay/job_controller.hpp"

#include "k8s/objects/metadata.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view batch_api = "batch/v1";
constexpr std::string_view volcano_api = group_kind(GroupApi::Volcano).api_version;

/// A trace's own names need be neither unique nor valid in Kubernetes. This also serves as the Job's UID.
std::string job_object_name(size_t job) {
  return concat("job-", job);
}

std::string group_uid_of(size_t job) {
  return concat("group-", job);
}

std::string pod_object_name(size_t job, ReplayCluster::PodId pod) {
  return concat("job-", job, "-", pod);
}

}  // namespace

JobController::JobController(ReplayCluster& cluster, const JobTrace& trace)
    : cluster_(cluster), trace_(trace), first_pods_(trace.jobs.size()) {
  for (const TraceQueue& queue : trace.queues) add_queue(queue);
}

void JobController::add_queue(const TraceQueue& queue) {
  builder_.begin_object().key("metadata").begin_object().key("name").string(queue.name).end();
  builder_.key("spec").begin_object().key("weight").scalar(SCORIA_NUMBER, concat(queue.weight));
  if (queue.deserved_gpus) {
    builder_.key("deserved").begin_object();
    builder_.key(cluster_.count_resource()).string(concat(*queue.deserved_gpus)).end();
  }
  cluster_.create(volcano_api, "Queue", builder_.end().end().finish());
}

void JobController::submit(size_t job) {
  const TraceJob& row = trace_.jobs[job];
  const std::string name = job_object_name(job);
  const Millis now = cluster_.records().now();
  cluster_.create(batch_api, "Job", begin_object(job, name, name, now).end().end().finish());
  begin_object(job, name, group_uid_of(job), now);
  write_owner(job);
  builder_.end().key("spec").begin_object().key("queue").string(row.queue);
  builder_.key("minMember").scalar(SCORIA_NUMBER, concat(row.pods));
  cluster_.create(volcano_api, "PodGroup", builder_.end().end().finish());
  add_pods(job);
}

void JobController::start_pod(const Bind& bind) {
  const PodId pod = ReplayCluster::id_of(bind.pod);
  write_pod(job_of(pod), pod, &bind);
}

void JobController::replace_pods(size_t job) {
  remove_pods(job);
  add_pods(job);
}

void JobController::remove(size_t job) {
  const TraceJob& row = trace_.jobs[job];
  const std::string name = job_object_name(job);
  remove_pods(job);
  cluster_.erase(volcano_api, "PodGroup", {row.namespace_name, name, group_uid_of(job)});
  cluster_.erase(batch_api, "Job", {row.namespace_name, name, name});
}

void JobController::add_pods(size_t job) {
  first_pods_[job] = pods_.size();
  pods_.insert(pods_.end(), static_cast<size_t>(trace_.jobs[job].pods), {job, cluster_.records().now()});
  for (PodId pod = first_pods_[job]; pod < pods_.size(); ++pod) write_pod(job, pod, nullptr);
}

void JobController::write_pod(size_t job, PodId pod, const Bind* bind) {
  const TraceJob& row = trace_.jobs[job];
  begin_object(job, pod_object_name(job, pod), concat(pod), pods_[pod].created);
  write_owner(job);
  builder_.key("annotations").begin_object().key(keys::group_name).string(job_object_name(job));
  if (row.movable) builder_.key("scoria/movable").string("true");
  if (row.expected > 0) builder_.key("scoria/expected-run-time").string(concat(row.expected, "s"));
  cluster_.write_models(builder_, row.models);
  if (bind != nullptr) {
    builder_.key(keys::charged_queue).string(bind->queue);
    for (const auto& [key, value] : bind->annotations) builder_.key(key).string(value);
  }
  builder_.end().end().key("spec").begin_object();
  if (bind != nullptr) builder_.key("nodeName").string(bind->node);
  builder_.key("priority").scalar(SCORIA_NUMBER, concat(row.priority));
  builder_.key("terminationGracePeriodSeconds").scalar(SCORIA_NUMBER, concat(grace_seconds));
  if (row.time_limit > 0) builder_.key("activeDeadlineSeconds").scalar(SCORIA_NUMBER, concat(row.time_limit));
  cluster_.write_spec(builder_, {row.cpu_milli, row.memory_mib, row.gpus_per_pod});
  builder_.end();
  if (bind != nullptr) write_running_status();
  cluster_.create("v1", "Pod", builder_.end().finish());
}

void JobController::write_running_status() {
  const std::string now = format_time(cluster_.records().now());
  builder_.key("status").begin_object().key("phase").string("Running").key("startTime").string(now);
  builder_.key("conditions").begin_array();
  for (const std::string_view type : {"PodScheduled", "Ready"}) {
    builder_.begin_object().key("type").string(type).key("status").string("True");
    builder_.key("lastTransitionTime").string(now).end();
  }
  builder_.end().end();
}

void JobController::remove_pods(size_t job) {
  const TraceJob& row = trace_.jobs[job];
  for (PodId pod = first_pods_[job]; pod < first_pods_[job] + static_cast<size_t>(row.pods); ++pod)
    cluster_.erase("v1", "Pod", {row.namespace_name, pod_object_name(job, pod), concat(pod)});
}

DocumentBuilder& JobController::begin_object(size_t job, std::string_view name, std::string_view uid,
                                             Millis created) {
  builder_.begin_object().key("metadata").begin_object().key("name").string(name).key("uid").string(uid);
  builder_.key("namespace").string(trace_.jobs[job].namespace_name);
  return builder_.key("creationTimestamp").string(format_time(created));
}

void JobController::write_owner(size_t job) {
  const std::string name = job_object_name(job);
  builder_.key("ownerReferences").begin_array().begin_object().key("apiVersion").string(batch_api);
  builder_.key("kind").string("Job").key("name").string(name).key("uid").string(name);
  builder_.key("controller").scalar(SCORIA_BOOLEAN, "true").end().end();
}

}  // namespace scoria::host
