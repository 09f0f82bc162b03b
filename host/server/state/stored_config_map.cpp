#include "server/state/stored_config_map.hpp"

#include "server/api/api.hpp"

namespace scoria::host {
namespace {

const kube::Resource config_maps{"v1", "configmaps"};

// A new leader's first decision, and the victims of a move, wait for an answer.
constexpr Duration store_timeout = std::chrono::seconds(3);

Status store_failure(std::string_view verb, const kube::Response& response) {
  return {api::refused(response) ? Status::No : Status::Fault,
          concat("it cannot be ", verb, ": ", response.describe())};
}

}  // namespace

void StoredConfigMap::send(kube::Request request, kube::Client::Callback callback) {
  request.timeout = context_.time_left ? std::min(store_timeout, context_.time_left()) : store_timeout;
  if (request.timeout <= Duration::zero()) return;  // The leadership is over, and this object about to go.
  request.max_retries = 0;
  kube::add_query(request.path, "timeout", concat(request.timeout.count(), "ms"));
  request_ = context_.env.send(std::move(request),
                               [this, callback = std::move(callback)](const kube::Response& response) {
                                 // That there is no state yet is no error.
                                 context_.metrics.count_answer(api::absent(response) ? 200 : response.status);
                                 callback(response);
                               });
}

void StoredConfigMap::read(Done done) {
  send({.path = kube::object_path(config_maps, context_.place.namespace_name, name_)},
       [this, done = std::move(done)](const kube::Response& response) {
         object_ = api::object_in(response);
         if (!object() && !api::absent(response)) return done(store_failure("read", response));
         const Status status = check_stored(object());
         done(status.ok() ? Status() : Status::no(concat("it is left as it is: ", status.message)));
       });
}

void StoredConfigMap::write(JsonObject data, const StringPairs& annotations, Done done) {
  // The old metadata has the resourceVersion, so a leader that has been replaced meets a conflict.
  const Value old = object()["metadata"];
  JsonObject notes(old["annotations"]);
  for (const auto& [key, value] : annotations) notes.text(key, value);
  JsonObject metadata(old);
  metadata.text("name", name_)
      .object("labels", JsonObject(old["labels"]).text(stored_label, role_))
      .object("annotations", notes);
  JsonObject body(object());
  body.text("apiVersion", "v1").text("kind", "ConfigMap").object("metadata", metadata);
  body.object("data", data.text(stored_version_key, concat(stored_version)));

  const std::string& space = context_.place.namespace_name;
  send(
      {.method = old ? kube::Method::Put : kube::Method::Post,
       .path = old ? kube::object_path(config_maps, space, name_) : kube::collection_path(config_maps, space),
       .body = body.json()},
      [this, done = std::move(done)](const kube::Response& response) {
        const bool changed = response.status == api::conflict || (object() && api::absent(response));
        object_ = api::object_in(response);
        if (changed) return done({Status::Skip, "it cannot be written: something else keeps changing it"});
        done(object() ? Status() : store_failure("written", response));
      });
}

}  // namespace scoria::host
