#include "server/status/group_writer.hpp"

#include "server/api/api.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view scheduled = "Scheduled";
constexpr std::string_view unschedulable = "Unschedulable";

/// A group has at most one of the two conditions. The reasons are Volcano's, which tools look for.
std::optional<api::Condition> condition_of(const Job& job) {
  if (job.pending_reason)
    return api::Condition{unschedulable, "True", "NotEnoughResources", job.pending_reason->message};
  if (job.phase != GroupPhase::Running && job.phase != GroupPhase::Completed) return std::nullopt;
  return api::Condition{scheduled, "True", "tasks in gang are ready to be scheduled", ""};
}

std::string_view opposite_of(const api::Condition& condition) {
  return condition.type == scheduled ? unschedulable : scheduled;
}

std::array<std::pair<std::string_view, int32_t>, 3> counts_of(const Job& job) {
  return {{{"running", job.running},
           {"succeeded", job.count(PodState::Succeeded)},
           {"failed", job.count(PodState::Failed)}}};
}

/// The engine takes another scheduler's group for a completed one.
bool is_left_to_others(const Job& job, const Settings& settings) {
  const bool may_be_others = !settings.node_selector.empty() && job.phase == GroupPhase::Completed;
  return job.pods.empty() && (settings.trial || may_be_others);
}

bool is_out_of_date(const Job* job, const Settings& settings) {
  if (job == nullptr || !job->has_group_status()) return false;
  if (is_left_to_others(*job, settings)) return false;
  const Value status = job->group->meta.document.root()["status"];
  if (status["phase"].text() != name_of(job->phase)) return true;
  for (const auto& [key, count] : counts_of(*job)) {
    if (status[key].integer().value_or(0) != count) return true;
  }
  const auto has = [status](std::string_view type) {
    return static_cast<bool>(api::find_condition(status, type));
  };
  const std::optional<api::Condition> condition = condition_of(*job);
  if (!condition) return has(scheduled) || has(unschedulable);
  return !condition->is_in(status) || has(opposite_of(*condition));
}

}  // namespace

void GroupWriter::job_changed(std::string_view key) {
  if (is_out_of_date(find_in(context().cluster.jobs, key), context().settings)) review(key);
}

std::optional<ObjectWriter::Write> GroupWriter::compose(const std::string& key) {
  const Job* job = find_in(context().cluster.jobs, key);
  if (!is_out_of_date(job, context().settings)) return std::nullopt;
  const Meta& meta = job->group->meta;
  const Value old = meta.document.root()["status"];

  JsonObject status(old);
  status.text("phase", name_of(job->phase));
  Write write{.version = std::string(api::version_of(meta.document)),
              .gist = concat(meta.uid, name_of(job->phase))};
  for (const auto& [name, count] : counts_of(*job)) {
    status.number(name, count);
    write.gist += concat("/", count);
  }

  if (const std::optional<api::Condition> condition = condition_of(*job)) {
    status.raw("conditions", condition->added_to(old, context().env.wall_time(), opposite_of(*condition)));
    const std::string cause = api::without_numbers(condition->message);
    write.gist += concat("/", condition->type, "/", cause);
    const Value shown = api::find_condition(old, condition->type);
    if (!shown || cause != api::without_numbers(shown["message"].text())) {
      WarningEvent warning{api::pod_groups.api_version, "PodGroup", name_of(meta),
                           std::string(condition->type),
                           job->pending_reason ? job->pending_reason->message : "pod group is ready"};
      const auto type = job->pending_reason ? EventWriter::Type::Warning : EventWriter::Type::Normal;
      write.on_success = [this, type, warning = std::move(warning)] { events_.record(type, warning); };
    }
  } else {
    status.raw("conditions", api::conditions_without(old, scheduled, unschedulable));
  }
  // A PodGroup has no status subresource.
  write.request = api::put_status(kube::object_path(api::pod_groups, meta.namespace_name, meta.name),
                                  meta.document.root(), status);
  return write;
}

}  // namespace scoria::host
