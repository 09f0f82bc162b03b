#include "server/bind/prebind_writer.hpp"

#include <spdlog/spdlog.h>

#include "base/json/writer.hpp"
#include "base/text.hpp"
#include "k8s/client/protobuf.hpp"
#include "server/api/api.hpp"

namespace scoria::host {
namespace {

/// The API server compares the raw JSON in an immutable field, such as a ResourceClaim's parameters, byte for
/// byte. Most of it was written by Go programs, which escape these three characters.
std::string spelled_as_in_go(Value object) {
  return respelled(to_json(object), "<>&", {"\\u003c", "\\u003e", "\\u0026"});
}

kube::Request request_for(const ObjectWrite& write, Value before, Value after) {
  const kube::Resource resource =
      api::resource_of(before ? before : after, write.kind.api_version, write.kind.plural);
  if (write.verb == ObjectWrite::Create) {
    return {.method = kube::Method::Post,
            .path = kube::collection_path(resource, write.namespace_name),
            .body = spelled_as_in_go(after)};
  }
  std::string path = kube::object_path(resource, write.namespace_name, write.name, write.subresource);
  if (write.verb == ObjectWrite::Update)
    return {.method = kube::Method::Put, .path = std::move(path), .body = spelled_as_in_go(after)};
  const JsonObject same_object = JsonObject().text("uid", before["metadata"]["uid"].text());
  return {.method = kube::Method::Delete,
          .path = std::move(path),
          .body = JsonObject().object("preconditions", same_object).json()};
}

bool sets_only_finalizers(const ObjectWrite& write) {
  const Value patch = write.merge_patch.root();
  return patch.size() == 1 && patch["metadata"].size() == 1 && patch["metadata"]["finalizers"];
}

}  // namespace

PrebindWriter::SharedPut PrebindWriter::start(const ObjectWrite& write, Duration pause) {
  SharedPut& latest = latest_[key_of(write)];
  if (latest && !is_over(*latest)) return nullptr;
  latest = std::make_shared<Put>(Put{.write = write});

  PatchedObject patched(context_.cluster, write);
  if (!patched.problem.empty()) {
    *latest = {.state = Put::Dropped, .problem = std::move(patched.problem), .refused = true};
    wake_(context_.env.now());
    return latest;
  }
  const Document* before = target_of(context_.cluster, write);
  if (before != nullptr) latest->version = api::version_of(*before);
  const kube::Request request =
      request_for(write, before != nullptr ? before->root() : Value(), patched.document.root());
  send(latest, request, [this, put = latest, path = request.path, pause](const kube::Response& response) {
    constexpr int invalid = 422;
    if (response.status == invalid && sets_only_finalizers(put->write))
      return put_as_protobuf(put, path, pause);
    on_answer(*put, pause, response);
  });
  return latest;
}

void PrebindWriter::send(const SharedPut& put, kube::Request request, kube::Client::Callback answered) {
  context_.requests.submit([this, put, request = std::move(request), answered = std::move(answered)] {
    put->state = put->unwanted || !is_current(*put) ? Put::Dropped : Put::Sent;
    if (put->state == Put::Dropped) return wake_(context_.env.now());
    context_.requests.send(request, answered);
  });
}

/// The object's author spelt its raw JSON in some other way, which an answer in JSON does not show.
void PrebindWriter::put_as_protobuf(const SharedPut& put, const std::string& path, Duration pause) {
  send(put, {.path = path, .accept = kube::media::protobuf}, [=, this](const kube::Response& stored) {
    if (!stored.ok()) return on_answer(*put, pause, stored);
    std::vector<std::string> finalizers;
    for (const Value each : put->write.merge_patch.root()["metadata"]["finalizers"])
      finalizers.emplace_back(each.text());
    std::optional<std::string> body = kube::with_finalizers(stored.body, put->version, finalizers);
    if (!body) return on_answer(*put, pause, {.status = api::conflict, .message = "it has changed since"});
    send(put,
         {.method = kube::Method::Put,
          .path = path,
          .body = std::move(*body),
          .content_type = kube::media::protobuf},
         [=, this](const kube::Response& response) { on_answer(*put, pause, response); });
  });
}

void PrebindWriter::on_answer(Put& put, Duration pause, const kube::Response& response) {
  constexpr auto verbs = std::to_array<std::string_view>({"update", "create", "delete"});
  const ObjectWrite& write = put.write;
  // The watch shows nothing of a write that the server stores no part of.
  const bool ignored = response.ok() && write.verb == ObjectWrite::Update &&
                       api::version_of(api::object_in(response)) == put.version;
  if (response.ok() && write.verb == ObjectWrite::Create) {
    // The watch may never show an object that is deleted again at once, so it is awaited only for a time.
    put.state = Put::Failed;
    put.retry_at = context_.env.now() + std::chrono::seconds(10);
  } else if (response.ok() && !ignored) {
    put.state = Put::Accepted;
  } else {
    put.refused = ignored || api::refused(response);
    put.state = put.refused ? Put::Dropped : Put::Failed;
    put.problem = concat("cannot ", verbs[write.verb], " ", title_of(write), ": ",
                         ignored ? "the server ignored the change" : response.describe());
    put.retry_at = context_.env.now() +
                   std::max<Duration>(pause, response.retry_after.value_or(std::chrono::seconds(0)));
    // Volcano's role may not delete, and the garbage collector will once the object's owner has gone.
    if (write.verb == ObjectWrite::Delete && std::exchange(put.refused, false) && !api::absent(response))
      spdlog::warn("{}", printable(put.problem));
  }
  wake_(context_.env.now());
}

bool PrebindWriter::is_current(const Put& put) const {
  const Document* observed = target_of(context_.cluster, put.write);
  if (put.write.verb == ObjectWrite::Create) return observed == nullptr;
  return observed != nullptr && api::version_of(*observed) == put.version;
}

// A PUT lands on its own version or not at all, so any other version has settled it.
bool PrebindWriter::is_over(const Put& put) const {
  if (put.state == Put::Queued || put.state == Put::Sent) return false;
  if (put.state == Put::Dropped || !is_current(put)) return true;
  return put.state == Put::Failed && context_.env.now() >= put.retry_at;
}

void PrebindWriter::forget_finished() {
  std::erase_if(latest_, [this](const auto& entry) { return is_over(*entry.second); });
}

}  // namespace scoria::host
