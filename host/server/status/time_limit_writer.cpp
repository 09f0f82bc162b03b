#include "server/status/time_limit_writer.hpp"

#include "core/model/decision.hpp"
#include "server/api/api.hpp"

namespace scoria::host {
namespace {

bool lacks_its_limit(const Pod* pod) {
  return pod != nullptr && pod->job != nullptr && pod->state() == PodState::Bound &&
         !pod->object.node_name.empty() && pod->run_time.limit != pod->object.time_limit;
}

}  // namespace

void TimeLimitWriter::pod_changed(std::string_view uid) {
  if (lacks_its_limit(context().find_pod(uid))) review(uid);
}

std::optional<ObjectWriter::Write> TimeLimitWriter::compose(const std::string& uid) {
  const Pod* pod = context().find_pod(uid);
  if (!lacks_its_limit(pod)) return std::nullopt;
  JsonObject patch;
  patch.object("metadata", JsonObject().text("uid", uid))
      .object("spec", JsonObject().number("activeDeadlineSeconds", pod->run_time.limit / 1000));
  return Write{.request = {.method = kube::Method::Patch,
                           .path = api::pod_path(name_of(pod->object.meta)),
                           .body = patch.json(),
                           .content_type = kube::media::merge_patch},
               .version = std::string(api::version_of(pod->object.meta.document))};
}

}  // namespace scoria::host
