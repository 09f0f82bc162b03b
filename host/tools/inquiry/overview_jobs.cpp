#include "base/input_error.hpp"
#include "base/nearest_name.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "tools/inquiry/outlook.hpp"
#include "tools/inquiry/overview.hpp"
#include "tools/inquiry/pod_facts.hpp"

namespace scoria::host {
namespace {

struct JobRow {
  /// In each queue the running jobs come first, then the line, then the others that wait.
  auto order() const {
    const size_t place = outlook && outlook->place > 0 ? outlook->place : std::numeric_limits<size_t>::max();
    return std::tuple(std::string_view(queue), census.is_waiting, place, created, std::string_view(key));
  }

  std::string key;
  Target target;
  std::string queue;
  JobCensus census;
  std::string_view state;
  int32_t min_member;
  int32_t priority;
  Millis created;
  std::string reason;
  std::optional<Outlook> outlook;
};

/// Returns the name that its author knows, which `explain` takes too.
Target name_for(const Workloads& workloads, const Job& job) {
  const bool is_authored = job.group && !job.implicit_spec.implicit;
  if (is_authored || job.pods.empty()) {
    const Target owner = job.group ? workloads.owner(job.group->meta.document.root()) : Target();
    const bool is_workload = owner.kind != nullptr && owner.kind != pod_target;
    return is_workload ? owner : Target{group_target, job.namespace_name, job.name};
  }
  const Meta& first = std::ranges::min(job.pods, ByArrival())->object.meta;
  Target owner = job.implicit_spec.implicit ? workloads.owner(first.document.root()) : Target();
  if (owner.kind != nullptr && owner.kind != pod_target) return owner;
  return job.implicit_spec.implicit ? Target{pod_target, job.namespace_name, std::string(first.name)}
                                    : Target{group_target, job.namespace_name, job.name};
}

std::string_view state_for(const Job& job, const JobCensus& census) {
  if (!census.is_running) return census.is_waiting ? "waiting" : "terminating";
  const auto has_node = [](const Pod* pod) { return !pod->object.node_name.empty(); };
  return std::ranges::any_of(job.bound, has_node) ? "running" : "would-start";
}

std::string predicted_reason(const Cluster& cluster, const JobRow& row) {
  const Job* job = find_in(cluster.jobs, row.key);
  if (job != nullptr && job->pending_reason) return job->pending_reason->message;
  for (const std::string& uid : row.census.waiting_uids) {
    const Pod* pod = find_in(cluster.pods, uid);
    if (pod != nullptr && pod->state() <= PodState::Held) return why_it_waits(*pod);
  }
  return "";
}

bool is_in_queue(const Job& job, std::string_view name) {
  const Queue* queue = job.queue;
  while (queue != nullptr && queue->name != name) queue = queue->parent;
  return queue != nullptr;
}

std::vector<JobRow> job_rows(const Scene& scene, std::string_view namespace_name,
                             std::string_view queue_name) {
  const Cluster& cluster = scene.simulation.cluster();
  if (!queue_name.empty() && scene.basis.predicts() && cluster.queues.find(queue_name) == nullptr) {
    throw InputError(concat("there is no queue ", json_string(queue_name),
                            suggestion_from(queue_name, cluster.queues.ordered(), &Queue::name)));
  }
  const Workloads workloads(scene.manifests);
  std::vector<JobRow> rows;
  for (const auto& [key, job] : cluster.jobs) {
    if (!namespace_name.empty() && job.namespace_name != namespace_name) continue;
    if (!queue_name.empty() && !is_in_queue(job, queue_name)) continue;
    const JobCensus census(cluster, job);
    if (!census.is_waiting && census.on_nodes == 0) continue;
    const bool lacks_some = census.is_waiting || !census.waiting_uids.empty();
    rows.push_back({key, name_for(workloads, job), job.queue->name, census, state_for(job, census),
                    job.min_member, job.priority, job.created,
                    scene.basis.is_live() && lacks_some ? recorded_reason(job) : ""});
  }
  return rows;
}

void add_job_outlooks(const Scene& scene, std::vector<JobRow>& rows) {
  std::vector<Waiter> waiters;
  std::vector<JobRow*> waiting;
  for (JobRow& row : rows) {
    if (!row.census.is_waiting && row.census.waiting_uids.empty()) continue;
    if (row.reason.empty()) {
      row.reason = predicted_reason(scene.simulation.cluster(), row);
      if (scene.basis.is_live() && !row.reason.empty()) row.reason.insert(0, "predicted: ");
    }
    waiters.push_back({row.key, row.census.waiting_uids});
    waiting.push_back(&row);
  }
  std::vector<Outlook> outlooks = look_ahead(scene, waiters);
  for (size_t i = 0; i < waiting.size(); ++i) waiting[i]->outlook = std::move(outlooks[i]);
}

/// Adds the row to the table, and returns its JSON.
std::string write_job(const JobRow& row, bool knows_cards, Table& table) {
  const JobCensus& census = row.census;
  JsonObject json;
  json.text("namespace", row.target.namespace_name)
      .text("kind", row.target.kind->word())
      .text("name", row.target.name)
      .text("queue", row.queue)
      .text("state", row.state)
      .number("priority", row.priority)
      .number("minMember", row.min_member)
      .number("podsOnNodes", census.on_nodes)
      .number("podsWaiting", std::ssize(census.waiting_uids))
      .text("reason", row.reason);
  const int64_t cards = knows_cards ? write_cards(census.cards, json) : 0;
  std::string reason = row.reason;
  if (row.outlook) {
    row.outlook->add_to(json);
    const std::string& obstacle = row.outlook->obstacle;
    if (!obstacle.empty() && reason.find("whose end is not known") == std::string::npos)
      reason += (reason.empty() ? "" : "; ") + obstacle;
  }
  table.add({row.target.namespace_name, concat(row.target.kind->word(), "/", row.target.name), row.queue,
             row.state, concat(census.on_nodes, "/", census.on_nodes + std::ssize(census.waiting_uids)),
             cards > 0 ? cards_text(cards) : "",
             row.outlook && row.outlook->place > 0 ? concat(row.outlook->place) : "",
             row.outlook ? row.outlook->start_in_words() : "", reason});
  return json.json();
}

}  // namespace

Overview list_jobs(const Scene& scene, std::string_view namespace_name, std::string_view queue_name) {
  const bool predicts = scene.basis.predicts();
  if (!scene.basis.is_live()) scene.simulation.run();
  std::vector<JobRow> rows = job_rows(scene, namespace_name, queue_name);
  if (predicts && scene.basis.is_live()) scene.simulation.run();
  if (predicts) add_job_outlooks(scene, rows);
  std::ranges::sort(rows, {}, &JobRow::order);

  Table table({"NAMESPACE", "JOB", "QUEUE", "STATE", "PODS", "CARDS", "PLACE", "START", "REASON"});
  const std::string json =
      json_array(rows, [&](const JobRow& row) { return write_job(row, predicts, table); });
  return {rows.empty() ? "No job runs or waits.\n" : table.render(), JsonObject().raw("jobs", json)};
}

}  // namespace scoria::host
