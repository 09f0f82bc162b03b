#include "server/status/bind_wait_writer.hpp"

#include "server/api/api.hpp"

namespace scoria::host {

// The message does not name the pod ahead, which would have each turn rewrite every pod that waits.
void BindWaitWriter::waits(const Bind& bind) {
  waits_[bind.pod.uid] = {
      concat("placed on ", bind.node, ", and waiting for its turn: ",
             bind.needs_quiet_node
                 ? "the device plugin can serve it only while no other device pod is starting there"
                 : "the device plugin serves one pod at a time"),
      true};
  review(bind.pod.uid);
}

void BindWaitWriter::prepares(const Bind& bind, std::string message) {
  waits_[bind.pod.uid] = {std::move(message), false};
  review(bind.pod.uid);
}

// A Binding changes the pod's version, so this write cannot land after it.
std::optional<ObjectWriter::Write> BindWaitWriter::compose(const std::string& uid) {
  const Wait* wait = find_in(waits_, uid);
  const Pod* pod = context().find_pod(uid);
  if (wait == nullptr || pod == nullptr || pod->state() != PodState::Binding) return std::nullopt;
  const Meta& meta = pod->object.meta;
  const Value object = meta.document.root();
  const std::string& node = pod->allocation.node->name;
  const api::Condition condition{"PodScheduled", "False", "Waiting", wait->message,
                                 api::generation_of(object)};
  const bool nominates = !wait->for_turn && object["status"]["nominatedNodeName"].text() != node;
  if (condition.is_in(object["status"]) && !nominates) return std::nullopt;

  JsonObject status(object["status"]);
  status.raw("conditions", condition.added_to(object["status"], context().env.wall_time()));
  if (nominates) status.text("nominatedNodeName", node);
  Write write{.request = api::put_status(api::pod_path(name_of(meta), "status"), object, status),
              .version = std::string(api::version_of(meta.document)),
              .gist = wait->message};
  if (wait->for_turn) {
    write.on_success = [this, name = name_of(meta), words = wait->message] {
      events_.record(EventWriter::Type::Normal, name, "WaitingToBind", words);
    };
  }
  return write;
}

}  // namespace scoria::host
