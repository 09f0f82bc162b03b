#include "server/status/event_writer.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"
#include "base/time.hpp"
#include "server/api/api.hpp"

namespace scoria::host {
namespace {

constexpr size_t max_waiting = 20'000;
constexpr size_t max_message_bytes = 1024;
constexpr size_t max_name_prefix = 200;
constexpr int max_attempts = 3;
constexpr std::chrono::seconds pause_after_failure(2);

}  // namespace

std::string EventWriter::Event::key() const {
  return concat(warning.object.uid, "/", warning.object.name, "/", warning.reason, "/",
                once ? warning.message : "");
}

// An equal event gets an equal name, so the server turns away a repeat.
std::string EventWriter::Event::name() const {
  const size_t hash = NameHash()(concat(key(), once ? 0 : time));
  return fmt::format("{}.{:016x}", warning.object.name.substr(0, max_name_prefix), hash);
}

void EventWriter::record(Type type, ObjectName pod, std::string reason, std::string message,
                         std::string_view action) {
  add({.warning = {"v1", "Pod", std::move(pod), std::move(reason), std::move(message)},
       .action = action,
       .type = type,
       .time = context_.env.wall_time()});
}

void EventWriter::warn(WarningEvent warning) {
  const Type type = warning.is_normal ? Type::Normal : Type::Warning;
  spdlog::log(warning.is_normal ? spdlog::level::info : spdlog::level::warn, "{} {}: {}", warning.kind,
              api::full_name(warning.object), warning.message);
  if (warning.object.uid.empty()) return;  // A queue, for one, may have no object.
  const Pod* pod = context_.find_pod(warning.object.uid);
  const bool is_own = pod != nullptr && pod->job != nullptr;
  if (context_.settings.trial && !is_own) return;
  add({.warning = std::move(warning), .type = type, .once = true, .time = context_.env.wall_time()});
}

void EventWriter::take_over(EventWriter& old) {
  while (!old.order_.empty()) add(std::move(old.waiting_.extract(old.order_.pop()).mapped()));
}

void EventWriter::add(Event event) {
  event.warning.message.resize(utf8_prefix(event.warning.message, max_message_bytes).size());
  std::string key = event.key();
  order_.push(key);
  waiting_.insert_or_assign(std::move(key), std::move(event));
  if (waiting_.size() <= max_waiting) return;
  waiting_.erase(order_.pop());
  context_.metrics.count(Metrics::Incident::DroppedEvent);
}

bool EventWriter::write_next() {
  if (paused_ || order_.empty()) return false;
  Event event = std::move(waiting_.extract(order_.pop()).mapped());
  kube::Request request = request_for(event);
  context_.requests.write(std::move(request),
                          [this, event = std::move(event)](const kube::Response& response) mutable {
                            on_answer(std::move(event), response);
                          });
  return true;
}

kube::Request EventWriter::request_for(const Event& event) const {
  const ObjectName& object = event.warning.object;
  const std::string& component = context_.settings.names.front();
  const std::string time = format_time(event.time);
  JsonObject body;
  body.object("metadata", JsonObject().text("name", event.name()))
      .object("involvedObject", JsonObject()
                                    .text("apiVersion", event.warning.api_version)
                                    .text("kind", event.warning.kind)
                                    .text("namespace", object.namespace_name)
                                    .text("name", object.name)
                                    .text("uid", object.uid))
      .text("type", event.type == Type::Normal ? "Normal" : "Warning")
      .text("reason", event.warning.reason)
      .text("message", event.warning.message)
      .object("source", JsonObject().text("component", component))
      .text("reportingComponent", component)
      .text("firstTimestamp", time)
      .text("lastTimestamp", time)
      .number("count", 1);
  if (!event.action.empty()) body.text("action", event.action);
  // The events of cluster-wide objects live in the default namespace.
  const std::string home = object.namespace_name.empty() ? "default" : object.namespace_name;
  return {
      .method = kube::Method::Post, .path = kube::collection_path(api::events, home), .body = body.json()};
}

void EventWriter::on_answer(Event event, const kube::Response& response) {
  if (response.ok() || response.status == api::conflict) return;
  if (!std::exchange(complained_, true)) {
    spdlog::warn("cannot write an event (later ones are only counted): {}", response.describe());
  }
  if (api::refused(response) || ++event.attempts == max_attempts) {
    return context_.metrics.count(Metrics::Incident::DroppedEvent);
  }
  paused_ = true;
  pause_.set(context_.env.now() + pause_after_failure, [this] { paused_ = false; });
  if (!waiting_.contains(event.key())) add(std::move(event));
}

}  // namespace scoria::host
