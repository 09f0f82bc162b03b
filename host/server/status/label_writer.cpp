#include "server/status/label_writer.hpp"

#include "server/api/api.hpp"

namespace scoria::host {

void LabelWriter::add(const std::string& uid, StringPairs labels) {
  if (labels.empty()) return;
  wanted_[uid] = std::move(labels);
  review(uid);
}

std::optional<ObjectWriter::Write> LabelWriter::compose(const std::string& uid) {
  const Pod* pod = context().find_pod(uid);
  if (pod == nullptr) wanted_.erase(uid);
  const StringPairs* labels = find_in(wanted_, uid);
  if (labels == nullptr) return std::nullopt;
  // A UID cannot be changed, so naming it makes the patch fail on a later pod of the same name.
  JsonObject metadata;
  metadata.text("uid", uid).object("labels", JsonObject::of(*labels));
  return Write{.request = api::merge_patch(api::pod_path(name_of(pod->object.meta)), metadata),
               .on_success = [this, uid] { wanted_.erase(uid); }};
}

}  // namespace scoria::host
