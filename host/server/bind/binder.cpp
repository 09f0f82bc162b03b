#include "server/bind/binder.hpp"

#include <spdlog/spdlog.h>

#include "k8s/objects/metadata.hpp"
#include "server/api/api.hpp"
#include "server/bind/fit_recheck.hpp"

namespace scoria::host {
namespace {

// The server is told to give up on a Binding after this long.
constexpr std::chrono::seconds server_timeout(10);
// A Binding can no longer land after this long, which leaves room for a slow network and a slow store.
constexpr auto landing_window = 3 * server_timeout;

kube::Request binding_for(const Bind& bind) {
  JsonObject metadata;
  metadata.text("name", bind.pod.name).text("uid", bind.pod.uid);
  metadata.object("annotations", JsonObject::of(bind.annotations).text(keys::charged_queue, bind.queue));
  JsonObject body;
  body.text("apiVersion", "v1")
      .text("kind", "Binding")
      .object("metadata", metadata)
      .object("target", JsonObject().text("kind", "Node").text("name", bind.node));
  kube::Request request{.method = kube::Method::Post,
                        .path = api::pod_path(bind.pod, "binding"),
                        .body = body.json(),
                        .timeout = server_timeout + std::chrono::seconds(2)};
  kube::add_query(request.path, "timeout", concat(server_timeout.count(), "s"));
  return request;
}

}  // namespace

struct Binder::PendingBind {
  Bind bind;
  std::function<void()> done;
  std::optional<Moment> may_land_until;  ///< It is set once an attempt has had no clear answer.
  kube::Backoff backoff = api::urgent_backoff;
  bool logged = false;
};

void Binder::bind(Bind bind, std::function<void()> done) {
  unfinished_.insert(bind.pod.uid);
  auto pending = std::make_shared<PendingBind>(PendingBind{.bind = std::move(bind), .done = std::move(done)});
  if (const auto sent = inherited_.extract(pending->bind.pod.uid)) pending->may_land_until = sent.mapped();
  context_.requests.submit([this, pending = std::move(pending)] { post(pending); });
}

void Binder::presume_sent(const std::string& uid) {
  inherited_[uid] = context_.env.now() + landing_window;
}

void Binder::post(const SharedBind& pending) {
  if (context_.awaits(pending->bind)) {
    if (!pending->may_land_until) {
      const Status fit = recheck_fit(context_.cluster, *context_.find_pod(pending->bind.pod.uid));
      if (!fit.ok()) return fail(*pending, fit.message);
    }
    return context_.requests.send(
        binding_for(pending->bind),
        [this, pending](const kube::Response& response) { on_answer(pending, response); });
  }
  // The watch has settled it.
  const Pod* pod = context_.find_pod(pending->bind.pod.uid);
  const bool landed =
      pending->may_land_until && pod != nullptr && pod->object.node_name == pending->bind.node;
  return landed ? succeed(*pending) : finish(*pending);
}

void Binder::on_answer(const SharedBind& pending, const kube::Response& response) {
  if (response.ok()) return succeed(*pending);
  const bool refused = api::refused(response);
  if (response.outcome_unknown || (!refused && response.status != api::too_many_requests)) {
    pending->may_land_until = context_.env.now() + landing_window;
  }
  if (refused && !pending->may_land_until) return fail(*pending, response.describe());
  if (refused || response.status == api::conflict) return read_pod(pending, response);
  retry(pending, response);
}

void Binder::read_pod(const SharedBind& pending, const kube::Response& cause) {
  // An unbound pod proves nothing while an earlier attempt can still land.
  const bool last_word = api::refused(cause) && context_.env.now() >= *pending->may_land_until;
  const auto on_read = [this, pending, cause, last_word](const kube::Response& read) {
    if (settle_by(*pending, read)) return;
    if (last_word && api::object_in(read).root()) return fail(*pending, cause.describe());
    retry(pending, cause);
  };
  context_.requests.submit({.path = api::pod_path(pending->bind.pod)}, on_read);
}

bool Binder::settle_by(PendingBind& pending, const kube::Response& read) {
  const Document document = api::object_in(read);
  const Value pod = document.root();
  const std::string_view node = pod["spec"]["nodeName"].text();
  if (api::absent(read) || (pod && pod["metadata"]["uid"].text() != pending.bind.pod.uid)) {
    fail(pending, "the pod is gone");
  } else if (node == pending.bind.node) {
    succeed(pending);
  } else if (!node.empty()) {
    fail(pending, concat("the pod is already bound to ", node));
  } else if (pod["metadata"]["deletionTimestamp"]) {
    fail(pending, "the pod is being deleted");
  } else {
    return false;
  }
  return true;
}

void Binder::retry(const SharedBind& pending, const kube::Response& cause) {
  if (!std::exchange(pending->logged, true)) {
    spdlog::warn("still binding {} to {}: {}", api::full_name(pending->bind.pod), pending->bind.node,
                 cause.describe());
  }
  const Duration pause =
      std::max<Duration>(pending->backoff.next(), cause.retry_after.value_or(std::chrono::seconds(0)));
  context_.requests.submit_after(pause, [this, pending] { post(pending); });
}

void Binder::succeed(PendingBind& pending) {
  Bind& bind = pending.bind;
  if (context_.awaits(bind)) context_.driver.apply(BindSucceeded{bind.pod.uid});
  if (const Pod* pod = context_.find_pod(bind.pod.uid)) context_.metrics.count_bind(*pod);
  const std::string name = api::full_name(bind.pod);
  spdlog::debug("bound {} to {}", name, bind.node);
  events_.record(EventWriter::Type::Normal, bind.pod, "Scheduled",
                 concat("Successfully assigned ", name, " to ", bind.node));
  labels_.add(bind.pod.uid, std::move(bind.labels));
  finish(pending);
}

void Binder::fail(PendingBind& pending, const std::string& cause) {
  give_up_(pending.bind, cause);
  finish(pending);
}

void Binder::finish(PendingBind& pending) {
  unfinished_.erase(unfinished_.find(pending.bind.pod.uid));
  if (pending.done) pending.done();
}

}  // namespace scoria::host
