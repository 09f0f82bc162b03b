#include "server/webhook/review.hpp"

#include <spdlog/spdlog.h>

#include "base/json/reader.hpp"
#include "base/json/writer.hpp"
#include "k8s/auth/pem.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view api_version = "admission.k8s.io/v1";

bool creates_pod(Value request) {
  return request["operation"].text() == "CREATE" && request["kind"]["group"].text().empty() &&
         request["kind"]["kind"].text() == "Pod" && request["subResource"].text().empty();
}

std::string title_of(Value request) {
  const Value metadata = request["object"]["metadata"];
  const Value name = metadata["name"] ? metadata["name"] : metadata["generateName"];
  return concat("pod ", request["namespace"].text(), '/', name.text());
}

JsonObject response_of(std::string_view uid, const Admitted& admitted) {
  JsonObject response;
  response.text("uid", uid).raw("allowed", admitted.status.ok() ? "true" : "false");
  if (!admitted.status.ok()) {
    response.object("status", JsonObject()
                                  .number("code", 403)
                                  .text("reason", "Forbidden")
                                  .text("message", admitted.status.message));
  } else if (!admitted.patch.empty()) {
    response.text("patchType", "JSONPatch").text("patch", kube::encode_base64(admitted.patch));
  }
  return response;
}

}  // namespace

Reply answer_review(std::string_view body, const std::function<Admitted(const Document&)>& admit) {
  const std::optional<Document> review = parse_json(body);
  if (!review) return {400, "the body is not JSON"};
  if (review->root()["apiVersion"].text() != api_version ||
      review->root()["kind"].text() != "AdmissionReview")
    return {400, concat("the body is not an AdmissionReview of ", api_version)};
  const Value request = review->root()["request"];
  if (request["uid"].text().empty()) return {400, "request.uid is missing"};

  Admitted admitted;
  if (creates_pod(request)) {
    if (!request["object"].is_object()) return {400, "request.object is not a pod"};
    admitted = admit(review->part(request["object"]));
  }
  if (admitted.status.kind == Status::Fault) return {500, admitted.status.message};
  if (admitted.status.kind == Status::No)
    spdlog::info("denied {}: {}", title_of(request), admitted.status.message);
  const JsonObject response = response_of(request["uid"].text(), admitted);
  return {200, JsonObject()
                   .text("apiVersion", api_version)
                   .text("kind", "AdmissionReview")
                   .object("response", response)
                   .json()};
}

}  // namespace scoria::host
