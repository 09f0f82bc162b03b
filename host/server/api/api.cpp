#include "server/api/api.hpp"

#include "base/json/reader.hpp"
#include "base/text.hpp"

namespace scoria::host::api {
namespace {

std::vector<std::string> other_conditions(Value status, std::string_view first, std::string_view second) {
  std::vector<std::string> kept;
  for (const Value condition : status["conditions"]) {
    const std::string_view type = condition["type"].text();
    if (type != first && type != second) kept.push_back(to_json(condition));
  }
  return kept;
}

}  // namespace

bool refused(const kube::Response& response) {
  constexpr int request_timeout = 408;
  const int status = response.status;
  return status >= 300 && status < 500 && status != request_timeout && status != conflict &&
         status != too_many_requests;
}

bool absent(const kube::Response& response) {
  return response.status == not_found && response.reason == "NotFound";
}

std::string full_name(const ObjectName& object) {
  return object.namespace_name.empty() ? object.name : concat(object.namespace_name, "/", object.name);
}

std::string pod_path(const ObjectName& pod, std::string_view subresource) {
  return kube::object_path(pods, pod.namespace_name, pod.name, subresource);
}

Document object_in(const kube::Response& response) {
  if (!response.ok()) return {};
  const Document object = parse_json(response.body).value_or(Document());
  return object.root()["metadata"]["uid"] ? object : Document();
}

kube::Request merge_patch(std::string path, const JsonObject& metadata) {
  return {.method = kube::Method::Patch,
          .path = std::move(path),
          .body = JsonObject().object("metadata", metadata).json(),
          .content_type = kube::media::merge_patch};
}

kube::Request put_status(std::string path, Value object, const JsonObject& status) {
  return {.method = kube::Method::Put,
          .path = std::move(path),
          .body = JsonObject(object).object("status", status).json()};
}

Value find_condition(Value status, std::string_view type) {
  for (const Value condition : status["conditions"]) {
    if (condition["type"].text() == type) return condition;
  }
  return {};
}

bool Condition::is_in(Value object_status) const {
  const Value old = find_condition(object_status, type);
  // A server before 1.34 drops the generation, so its absence is no reason to write again.
  const bool current =
      generation == 0 || old["observedGeneration"].integer().value_or(generation) == generation;
  return current && old["status"].text() == status && old["reason"].text() == reason &&
         old["message"].text() == message;
}

std::string Condition::added_to(Value object_status, Millis now, std::string_view opposite) const {
  const Value old = find_condition(object_status, type);
  JsonObject fresh(old);
  fresh.text("type", type).text("status", status).text("reason", reason).text("message", message);
  if (generation != 0) fresh.number("observedGeneration", generation);
  if (old["status"].text() != status) fresh.text("lastTransitionTime", format_time(now));

  std::vector<std::string> conditions = other_conditions(object_status, type, opposite);
  conditions.push_back(fresh.json());
  return json_array(conditions);
}

std::string conditions_without(Value status, std::string_view first, std::string_view second) {
  return json_array(other_conditions(status, first, second));
}

std::string without_numbers(std::string_view message) {
  constexpr std::string_view digits = "0123456789";
  constexpr std::string_view figure = "0123456789.mkKMGTPEi";  // Quantities have suffixes.
  std::string words;
  for (size_t start = 0; (start = message.find_first_of(digits)) != std::string_view::npos;) {
    words += message.substr(0, start);
    message.remove_prefix(std::min(message.find_first_not_of(figure, start), message.size()));
  }
  return words.append(message);
}

}  // namespace scoria::host::api
