#include "server/bind/evictor.hpp"

#include <spdlog/spdlog.h>

#include "server/api/api.hpp"

namespace scoria::host {
namespace {

// The mark is a courtesy, which must not hold up the delete for long.
constexpr std::chrono::seconds mark_timeout(5);

kube::Request mark_for(const Eviction& eviction, Value pod) {
  const api::Condition condition{"DisruptionTarget", "True", "PreemptionByScheduler", eviction.reason};
  const Value status = pod["status"];
  kube::Request request = api::put_status(api::pod_path(eviction.pod, "status"), pod,
                                          JsonObject(status).raw("conditions", condition.added_to(status)));
  request.timeout = mark_timeout;
  return request;
}

kube::Request delete_for(const ObjectName& pod) {
  return {.method = kube::Method::Delete,
          .path = api::pod_path(pod),
          .body = JsonObject().object("preconditions", JsonObject().text("uid", pod.uid)).json()};
}

}  // namespace

struct EvictionSender::Errand {
  Eviction eviction;
  kube::Backoff backoff = api::urgent_backoff;
};

void EvictionSender::evict(Eviction eviction) {
  spdlog::info("evicting {}: {}", api::full_name(eviction.pod), eviction.reason);
  auto errand = std::make_shared<Errand>(Errand{.eviction = std::move(eviction)});
  unfinished_[errand->eviction.pod.uid] = errand;
  services_.dispatcher.submit([this, errand = std::move(errand)] { start(errand); });
}

void EvictionSender::take_over(const EvictionSender& old) {
  for (const auto& [uid, errand] : old.unfinished_) evict(errand->eviction);
}

void EvictionSender::start(const SharedErrand& errand) {
  const Pod* pod = services_.find_pod(errand->eviction.pod.uid);
  if (pod == nullptr) return remove(errand);
  services_.dispatcher.send(mark_for(errand->eviction, pod->object.meta.document.root()),
                            [this, errand](const kube::Response& response) {
                              if (response.status == api::conflict) return mark_afresh(errand);
                              services_.dispatcher.submit([this, errand] { remove(errand); });
                            });
}

// The watch was behind, so the second and last try starts from a read.
void EvictionSender::mark_afresh(const SharedErrand& errand) {
  const auto then_remove = [this, errand](const kube::Response&) {
    services_.dispatcher.submit([this, errand] { remove(errand); });
  };
  services_.dispatcher.submit({.path = api::pod_path(errand->eviction.pod), .timeout = mark_timeout},
                              [this, errand, then_remove](const kube::Response& read) {
                                const Document pod = api::object_in(read);
                                if (pod.root()["metadata"]["uid"].text() != errand->eviction.pod.uid) {
                                  return then_remove(read);
                                }
                                services_.dispatcher.submit(mark_for(errand->eviction, pod.root()),
                                                            then_remove);
                              });
}

void EvictionSender::remove(const SharedErrand& errand) {
  if (services_.find_pod(errand->eviction.pod.uid) == nullptr) {
    unfinished_.erase(errand->eviction.pod.uid);
    return;
  }
  services_.dispatcher.send(delete_for(errand->eviction.pod),
                            [this, errand](const kube::Response& response) { on_removed(errand, response); });
}

void EvictionSender::on_removed(const SharedErrand& errand, const kube::Response& response) {
  const Eviction& eviction = errand->eviction;
  // A conflict means that another pod has the name by now.
  if (!response.ok() && !api::absent(response) && response.status != api::conflict) {
    spdlog::warn("still evicting {}: {}", api::full_name(eviction.pod), response.describe());
    return services_.dispatcher.submit_after(errand->backoff.next(), [this, errand] { remove(errand); });
  }
  services_.metrics.count_eviction();
  events_.record(EventWriter::Type::Normal, eviction.pod, "Preempted", eviction.reason);
  unfinished_.erase(eviction.pod.uid);
}

}  // namespace scoria::host
