#include "server/status/pod_writer.hpp"

#include "server/api/api.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view pod_scheduled = "PodScheduled";
constexpr std::string_view nominated_node = "nominatedNodeName";

Value status_of(const Pod& pod) {
  return pod.object.meta.document.root()["status"];
}

// A Binding changes the pod's version, so a write that is based on the unbound pod cannot land after it.
bool writable(const Pod* pod) {
  if (pod == nullptr || pod->job == nullptr || pod->object.gated || pod->object.deletion_time) return false;
  const bool being_bound = pod->state() == PodState::Binding || pod->state() == PodState::Bound;
  return !being_bound || !pod->object.node_name.empty();
}

std::optional<api::Condition> waiting_condition(const Pod& pod) {
  if (pod.state() > PodState::Held || !pod.pending_reason) return std::nullopt;
  return api::Condition{.type = pod_scheduled,
                        .status = "False",
                        .reason = pod.pending_reason->more_nodes_help ? "Unschedulable" : "Waiting",
                        .message = pod.pending_reason->message,
                        .generation = api::generation_of(pod.object.meta.document.root())};
}

std::string_view nomination(const Pod& pod) {
  return pod.nominated && pod.allocation.node != nullptr ? std::string_view(pod.allocation.node->name) : "";
}

bool is_out_of_date(const Pod* pod) {
  if (!writable(pod)) return false;
  const std::optional<api::Condition> condition = waiting_condition(*pod);
  const Value status = status_of(*pod);
  return (condition && !condition->is_in(status)) || status[nominated_node].text() != nomination(*pod);
}

}  // namespace

void PodWriter::pod_changed(std::string_view uid) {
  if (is_out_of_date(context().find_pod(uid))) review(uid);
}

std::optional<ObjectWriter::Write> PodWriter::compose(const std::string& uid) {
  const Pod* pod = context().find_pod(uid);
  if (!is_out_of_date(pod)) return std::nullopt;
  const Meta& meta = pod->object.meta;
  const ObjectName name = name_of(meta);
  const Value old = status_of(*pod);

  Write write{.version = std::string(api::version_of(meta.document)), .gist = concat(nomination(*pod), "/")};
  JsonObject status(old);
  if (nomination(*pod).empty()) {
    status.omit(nominated_node);
  } else {
    status.text(nominated_node, nomination(*pod));
  }
  if (const std::optional<api::Condition> condition = waiting_condition(*pod)) {
    status.raw("conditions", condition->added_to(old, context().env.wall_time()));
    const std::string cause = api::without_numbers(condition->message);
    write.gist += concat(condition->reason, "/", condition->generation, "/", cause);
    if (cause != api::without_numbers(api::find_condition(old, pod_scheduled)["message"].text())) {
      write.on_success = [this, name, wait = pod->pending_reason] {
        events_.record(EventWriter::Type::Warning, name, "FailedScheduling", wait->message);
      };
    }
  }
  write.request = api::put_status(api::pod_path(name, "status"), meta.document.root(), status);
  return write;
}

}  // namespace scoria::host
