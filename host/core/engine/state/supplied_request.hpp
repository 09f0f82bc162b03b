// Adds what the supply hooks say that a pod takes to its request.
#pragma once

#include "core/hooks/hooks.hpp"

namespace scoria::host {

/// While it lives, plugins see this request on the pod.
class ShownRequest {
 public:
  ShownRequest(Pod& pod, Amounts request) : pod_(pod) { pod_.view.request = request.raw(); }
  ShownRequest(const ShownRequest&) = delete;
  ShownRequest& operator=(const ShownRequest&) = delete;
  ~ShownRequest() { pod_.view.request = pod_.request().raw(); }

 private:
  Pod& pod_;
};

/// Without a node it is the least on any. It is null if no supplier has anything to do with the pod.
inline SuppliedRequest supplied_request(const Hooks& hooks, Pod& pod, const Node* node) {
  std::shared_ptr<Resources> request;
  const ShownRequest own(pod, pod.object.request);
  for (const auto& supplier : hooks.suppliers) {
    const std::optional<Resources> taken = supplier->consume(pod, node);
    if (!taken) continue;
    if (!request) request = std::make_shared<Resources>(pod.object.request);
    request->add(*taken);
  }
  return request;
}

}  // namespace scoria::host
