#include "server/status/queue_mender.hpp"

#include <simdjson.h>
#include <spdlog/spdlog.h>

#include "base/json/reader.hpp"
#include "server/api/api.hpp"

namespace scoria::host {
namespace {

/// The API server names a manager after the start of its User-Agent.
bool claims_state(Value entry) {
  return entry["manager"].text() == "scoria" && entry["fieldsV1"]["f:status"]["f:state"].is_object();
}

std::string without_state(Value entry) {
  if (!claims_state(entry)) return to_json(entry);
  const Value fields = entry["fieldsV1"];
  return JsonObject(entry)
      .object("fieldsV1",
              JsonObject(fields).object("f:status", JsonObject(fields["f:status"]).omit("f:state")))
      .json();
}

/// The status subresource ignores managedFields, so this is an update of the Queue itself. Clearing the state
/// would also do, but Volcano's webhook refuses jobs for a queue that has none.
kube::Request update_without_state(Value queue, Value managed_fields) {
  const std::string entries = json_array(managed_fields, without_state);
  const Value metadata = queue["metadata"];
  return {
      .method = kube::Method::Put,
      .path = kube::object_path(api::queues, "", metadata["name"].text()),
      .body =
          JsonObject(queue).object("metadata", JsonObject(metadata).raw("managedFields", entries)).json()};
}

}  // namespace

void QueueMender::start() {
  if (!context_.settings.trial && !std::exchange(started_, true)) list_due_ = true;
}

bool QueueMender::write_next() {
  if (!done_ && std::exchange(list_due_, false)) {
    context_.requests.write({.path = kube::collection_path(api::queues)},
                            [this](const kube::Response& response) { on_list(response); });
    return true;
  }
  if (updates_.empty()) return false;
  kube::Request update = std::move(updates_.front());
  updates_.pop_front();
  auto on_answer = [this, path = update.path](const kube::Response& response) { on_update(path, response); };
  context_.requests.write(std::move(update), std::move(on_answer));
  return true;
}

void QueueMender::on_list(const kube::Response& response) {
  simdjson::dom::parser parser;
  simdjson::dom::array queues;
  if (!response.ok() || parser.parse(response.body)["items"].get(queues) != simdjson::SUCCESS)
    return list_later();
  DocumentBuilder builder;
  for (const simdjson::dom::element queue : queues) {
    simdjson::dom::element entries;
    if (queue["metadata"]["managedFields"].get(entries) != simdjson::SUCCESS) continue;
    const Document managed_fields = to_document(entries, builder);
    if (std::ranges::none_of(managed_fields.root(), claims_state)) continue;
    updates_.push_back(update_without_state(to_document(queue, builder).root(), managed_fields.root()));
  }
  unanswered_ = updates_.size();
  done_ = updates_.empty();
}

void QueueMender::on_update(const std::string& path, const kube::Response& response) {
  if (api::refused(response) && !api::absent(response) && !std::exchange(complained_, true)) {
    spdlog::warn("cannot give up status.state of {}, so Volcano's controller cannot close it: {}", path,
                 response.describe());
  }
  if (--unanswered_ == 0) list_later();
}

void QueueMender::list_later() {
  timer_.set(context_.env.now() + backoff_.next(), [this] { list_due_ = true; });
}

}  // namespace scoria::host
