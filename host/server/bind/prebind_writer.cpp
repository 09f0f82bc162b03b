#include "server/bind/prebind_writer.hpp"

#include "base/json/writer.hpp"
#include "base/text.hpp"
#include "server/api/api.hpp"

namespace scoria::host {
namespace {

/// The API server compares the raw JSON in an immutable field, such as a ResourceClaim's parameters, byte for
/// byte. Most of it was written by Go programs, which escape these three characters.
std::string spelled_as_in_go(Value object) {
  return respelled(to_json(object), "<>&", {"\\u003c", "\\u003e", "\\u0026"});
}

}  // namespace

PrebindWriter::SharedPut PrebindWriter::start(const ObjectWrite& write, Duration pause) {
  std::string key = key_of(write);
  SharedPut& latest = latest_[key];
  if (latest && !is_over(*latest)) return nullptr;
  latest = std::make_shared<Put>(Put{.key = std::move(key)});

  PatchedObject patched(context_.cluster, write);
  if (!patched.problem.empty()) {
    *latest = {.state = Put::Dropped, .problem = std::move(patched.problem), .refused = true};
    wake_(context_.env.now());
    return latest;
  }
  latest->version = api::version_of(context_.cluster.observed.at(latest->key));
  kube::Request request{.method = kube::Method::Put,
                        .path = kube::object_path(api::resource_of(patched.document.root(),
                                                                   write.kind.api_version, write.kind.plural),
                                                  write.namespace_name, write.name, write.subresource),
                        .body = spelled_as_in_go(patched.document.root())};
  context_.requests.submit([this, put = latest, request, title = title_of(write), pause] {
    put->state = put->unwanted || !is_current(*put) ? Put::Dropped : Put::Sent;
    if (put->state == Put::Dropped) return wake_(context_.env.now());
    context_.requests.send(request, [this, put, title, pause](const kube::Response& response) {
      on_answer(*put, title, pause, response);
    });
  });
  return latest;
}

void PrebindWriter::on_answer(Put& put, const std::string& title, Duration pause,
                              const kube::Response& response) {
  // The watch shows nothing of a write that the server stores no part of.
  const bool ignored = response.ok() && api::version_of(api::object_in(response)) == put.version;
  if (response.ok() && !ignored) {
    put.state = Put::Accepted;
  } else {
    put.refused = ignored || api::refused(response);
    put.state = put.refused ? Put::Dropped : Put::Failed;
    put.problem = concat("cannot update ", title, ": ",
                         ignored ? "the server ignored the change" : response.describe());
    put.retry_at = context_.env.now() +
                   std::max<Duration>(pause, response.retry_after.value_or(std::chrono::seconds(0)));
  }
  wake_(context_.env.now());
}

bool PrebindWriter::is_current(const Put& put) const {
  const Document* observed = find_in(context_.cluster.observed, put.key);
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
