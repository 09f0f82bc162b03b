#include "server/node_lock/stale_lists.hpp"

#include <spdlog/spdlog.h>

#include "base/json/reader.hpp"

namespace scoria::host {
namespace {

/// The kubelet reports on containers only after it has allocated all their devices.
bool is_past_admission(Value status) {
  return status["phase"].text() != "Pending" || !status["containerStatuses"].empty();
}

}  // namespace

void StaleLists::empty(const std::string& node, std::vector<std::string> annotations, Done done) {
  done_ = std::move(done);
  status_ = {};
  unanswered_ = 1;
  kube::Request request{.path = kube::collection_path(api::pods)};
  kube::add_query(request.path, "fieldSelector", "spec.nodeName=" + node);
  context_.requests.submit(
      std::move(request), [this, annotations = std::move(annotations)](const kube::Response& response) {
        const Document list = response.ok() ? parse_json(response.body).value_or(Document()) : Document();
        const Value pods = list.root()["items"];
        for (const Value pod : pods) {
          if (is_past_admission(pod["status"])) empty_in(pod, annotations);
        }
        on_answer(response, pods.is_array());
      });
}

void StaleLists::empty_in(Value pod, const std::vector<std::string>& annotations) {
  const Value metadata = pod["metadata"];
  const ObjectName name{.namespace_name = std::string(metadata["namespace"].text()),
                        .name = std::string(metadata["name"].text())};
  for (const std::string& key : annotations) {
    // A list that its plugin has emptied keeps the separators between containers.
    if (metadata["annotations"][key].text().find_first_not_of(';') == std::string_view::npos) continue;
    // A UID cannot be changed, so naming it makes the patch fail on a later pod of the same name.
    JsonObject patch;
    patch.text("uid", metadata["uid"].text()).object("annotations", JsonObject().text(key, ""));
    ++unanswered_;
    context_.requests.submit(api::merge_patch(api::pod_path(name), patch),
                             [this, name, key](const kube::Response& response) {
                               if (response.ok())
                                 spdlog::info("pod {}: emptied the stale {}", api::full_name(name), key);
                               on_answer(response, response.ok() || api::absent(response));
                             });
  }
}

void StaleLists::on_answer(const kube::Response& response, bool succeeded) {
  if (!succeeded && status_.ok())
    status_ = {api::refused(response) ? Status::No : Status::Fault, response.describe()};
  if (--unanswered_ == 0) done_(status_);
}

}  // namespace scoria::host
