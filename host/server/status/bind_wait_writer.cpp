#include "server/status/bind_wait_writer.hpp"

#include "server/api/api.hpp"

namespace scoria::host {

// The message does not name the pod ahead, which would have each turn rewrite every pod that waits.
void BindWaitWriter::waits(const Bind& bind) {
  messages_[bind.pod.uid] =
      concat("placed on ", bind.node, ", and waiting for its turn: ",
             bind.needs_quiet_node
                 ? "the device plugin can serve it only while no other device pod is starting there"
                 : "the device plugin serves one pod at a time");
  review(bind.pod.uid);
}

// A Binding changes the pod's version, so this write cannot land after it.
std::optional<ObjectWriter::Write> BindWaitWriter::compose(const std::string& uid) {
  const std::string* message = find_in(messages_, uid);
  const Pod* pod = context().find_pod(uid);
  if (message == nullptr || pod == nullptr || pod->state() != PodState::Binding) return std::nullopt;
  const Meta& meta = pod->object.meta;
  const Value object = meta.document.root();
  const api::Condition condition{
      .type = "PodScheduled", .status = "False", .reason = "Waiting", .message = *message};
  if (condition.is_in(object["status"])) return std::nullopt;

  JsonObject status(object["status"]);
  status.raw("conditions", condition.added_to(object["status"], context().env.wall_time()));
  return Write{.request = api::put_status(api::pod_path(name_of(meta), "status"), object, status),
               .version = std::string(api::version_of(meta.document)),
               .gist = *message,
               .on_success = [this, name = name_of(meta), words = *message] {
                 events_.record(EventWriter::Type::Normal, name, "WaitingToBind", words);
               }};
}

}  // namespace scoria::host
