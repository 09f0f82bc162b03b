#include "server/status/kubernetes_group_writer.hpp"

#include "server/api/api.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view disruption_target = "DisruptionTarget";

const Job* find_job(const Cluster& cluster, std::string_view key) {
  const Job* job =
      key.starts_with(group_kind(GroupApi::Kubernetes).key_prefix) ? find_in(cluster.jobs, key) : nullptr;
  return job != nullptr && job->group ? job : nullptr;
}

bool is_evicted_whole(const Job& job) {
  return job.view.started == 0 && job.count(PodState::Terminating) > 0 &&
         std::ranges::any_of(job.pods, [](const Pod* pod) { return pod->evicted; });
}

/// It tells of the first start alone, so it is never false again once it has been true. A group without pods
/// of this scheduler may be another's.
std::optional<api::Condition> scheduled_condition(const Job& job) {
  const Value group = job.group->meta.document.root();
  const std::string_view type =
      group["apiVersion"].text().ends_with("/v1alpha2") ? "PodGroupScheduled" : "PodGroupInitiallyScheduled";
  if (job.pods.empty() || api::find_condition(group["status"], type)["status"].text() == "True")
    return std::nullopt;
  if (job.count(PodState::Bound) >= std::max(job.min_member, 1))
    return api::Condition{type, "True", "Scheduled", "", api::generation_of(group)};
  if (!job.pending_reason) return std::nullopt;
  return api::Condition{type, "False", "Unschedulable", job.pending_reason->message,
                        api::generation_of(group)};
}

}  // namespace

void KubernetesGroupWriter::job_changed(std::string_view key) {
  const Job* job = find_job(context().cluster, key);
  if (job != nullptr && is_evicted_whole(*job)) disrupted_.insert_or_assign(job->key, job->group->meta.uid);
  if (job != nullptr || disrupted_.contains(key)) review(key);
}

std::optional<ObjectWriter::Write> KubernetesGroupWriter::compose(const std::string& key) {
  const Job* job = find_job(context().cluster, key);
  const Value group = job != nullptr ? job->group->meta.document.root() : Value();
  const std::string* uid = find_in(disrupted_, key);
  const bool disrupted = uid != nullptr && job != nullptr && *uid == job->group->meta.uid &&
                         api::find_condition(group["status"], disruption_target)["status"].text() != "True";
  if (!disrupted) disrupted_.erase(key);
  if (job == nullptr) return std::nullopt;

  const std::optional<api::Condition> condition =
      disrupted ? api::Condition{disruption_target, "True", "PreemptionByScheduler", "its pods were evicted",
                                 api::generation_of(group)}
                : scheduled_condition(*job);
  if (!condition || condition->is_in(group["status"])) return std::nullopt;

  const Meta& meta = job->group->meta;
  const GroupKind& kind = group_kind(GroupApi::Kubernetes);
  JsonObject status(group["status"]);
  status.raw("conditions", condition->added_to(group["status"], context().env.wall_time()));
  const std::string path = kube::object_path(api::resource_of(group, kind.api_version, kind.plural),
                                             meta.namespace_name, meta.name, "status");
  return Write{
      .request = api::put_status(path, group, status),
      .version = std::string(api::version_of(meta.document)),
      .gist = concat(meta.uid, "/", condition->reason, "/", api::without_numbers(condition->message))};
}

}  // namespace scoria::host
