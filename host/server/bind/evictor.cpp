#include "server/bind/evictor.hpp"

#include <spdlog/spdlog.h>

#include "server/api/api.hpp"

namespace scoria::host {
namespace {

// The mark must not hold up the delete for long.
constexpr std::chrono::seconds mark_timeout(5);

kube::Request mark_for(const Eviction& eviction, Value pod, Millis now) {
  const api::Condition condition{"DisruptionTarget", "True", "PreemptionByScheduler", eviction.reason,
                                 api::generation_of(pod)};
  const Value status = pod["status"];
  kube::Request request =
      api::put_status(api::pod_path(eviction.pod, "status"), pod,
                      JsonObject(status).raw("conditions", condition.added_to(status, now)));
  request.timeout = mark_timeout;
  return request;
}

kube::Request delete_for(const Eviction& eviction) {
  JsonObject options;
  options.object("preconditions", JsonObject().text("uid", eviction.pod.uid));
  if (eviction.grace_period)
    options.number("gracePeriodSeconds",
                   std::chrono::ceil<std::chrono::seconds>(Duration(*eviction.grace_period)).count());
  return {.method = kube::Method::Delete, .path = api::pod_path(eviction.pod), .body = options.json()};
}

}  // namespace

struct Evictor::PendingEviction {
  Eviction eviction;
  std::shared_ptr<Batch> batch;  ///< It is null once the pod has been marked.
  kube::Backoff backoff = api::urgent_backoff;
};

struct Evictor::Batch {
  size_t unmarked;
  std::vector<SharedEviction> marked;
};

void Evictor::evict(std::vector<Eviction> evictions) {
  if (evictions.empty()) return;
  const auto batch = std::make_shared<Batch>(Batch{evictions.size()});
  for (Eviction& eviction : evictions) {
    spdlog::info("evicting {}: {}", api::full_name(eviction.pod), eviction.reason);
    auto pending = std::make_shared<PendingEviction>(PendingEviction{std::move(eviction), batch});
    unfinished_[pending->eviction.pod.uid] = pending;
    context_.requests.submit([this, pending = std::move(pending)] { start(pending); });
  }
}

void Evictor::take_over(const Evictor& old) {
  std::vector<Eviction> evictions;
  evictions.reserve(old.unfinished_.size());
  for (const auto& [uid, pending] : old.unfinished_) evictions.push_back(pending->eviction);
  evict(std::move(evictions));
}

void Evictor::start(const SharedEviction& pending) {
  const Pod* pod = context_.find_pod(pending->eviction.pod.uid);
  if (pod == nullptr) return on_marked(pending);
  context_.requests.send(
      mark_for(pending->eviction, pod->object.meta.document.root(), context_.env.wall_time()),
      [this, pending](const kube::Response& response) {
        if (response.status == api::conflict) return mark_afresh(pending);
        on_marked(pending);
      });
}

/// No victim is deleted before all are marked, so that a new leader can always tell what is left to do.
void Evictor::on_marked(const SharedEviction& pending) {
  const std::shared_ptr<Batch> batch = std::move(pending->batch);
  batch->marked.push_back(pending);
  if (--batch->unmarked > 0) return;
  for (const SharedEviction& each : batch->marked) context_.requests.submit([this, each] { remove(each); });
}

// The watch was behind, so the second and last try starts from a read.
void Evictor::mark_afresh(const SharedEviction& pending) {
  const auto then_remove = [this, pending](const kube::Response&) { on_marked(pending); };
  const auto on_read = [this, pending, then_remove](const kube::Response& read) {
    const Document pod = api::object_in(read);
    if (pod.root()["metadata"]["uid"].text() != pending->eviction.pod.uid) return then_remove(read);
    context_.requests.submit(mark_for(pending->eviction, pod.root(), context_.env.wall_time()), then_remove);
  };
  context_.requests.submit({.path = api::pod_path(pending->eviction.pod), .timeout = mark_timeout}, on_read);
}

void Evictor::remove(const SharedEviction& pending) {
  if (context_.find_pod(pending->eviction.pod.uid) == nullptr) {
    unfinished_.erase(pending->eviction.pod.uid);
    return;
  }
  context_.requests.send(delete_for(pending->eviction),
                         [this, pending](const kube::Response& response) { on_removed(pending, response); });
}

void Evictor::on_removed(const SharedEviction& pending, const kube::Response& response) {
  const Eviction& eviction = pending->eviction;
  // A conflict means that another pod has the name by now.
  if (!response.ok() && !api::absent(response) && response.status != api::conflict) {
    spdlog::warn("still evicting {}: {}", api::full_name(eviction.pod), response.describe());
    return context_.requests.submit_after(pending->backoff.next(), [this, pending] { remove(pending); });
  }
  context_.metrics.count(Metrics::Incident::Eviction);
  events_.record(EventWriter::Type::Normal, eviction.pod, "Preempted", eviction.reason,
                 names_of(eviction.kind).action);
  unfinished_.erase(eviction.pod.uid);
}

}  // namespace scoria::host
