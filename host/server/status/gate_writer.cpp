#include "server/status/gate_writer.hpp"

#include "core/model/decision.hpp"
#include "server/api/api.hpp"

namespace scoria::host {

std::optional<ObjectWriter::Write> GateWriter::compose(const std::string& uid) {
  const Pod* pod = context().find_pod(uid);
  if (pod == nullptr || !pod->object.queue_gated || !pod->past_queue_gate) return std::nullopt;
  // It is the pod's only gate, and none can be added. The UID keeps the patch off a later pod of this name.
  JsonObject patch;
  patch.object("metadata", JsonObject().text("uid", uid))
      .object("spec", JsonObject().raw("schedulingGates", "null"));
  return Write{.request = {.method = kube::Method::Patch,
                           .path = api::pod_path(name_of(pod->object.meta)),
                           .body = patch.json(),
                           .content_type = kube::media::merge_patch},
               .version = std::string(api::version_of(pod->object.meta.document))};
}

}  // namespace scoria::host
