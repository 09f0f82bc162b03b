// The API's resources and conventions, as the live scheduler uses them.
#pragma once

#include "base/json/writer.hpp"
#include "core/model/change.hpp"
#include "core/model/decision.hpp"
#include "k8s/client/backoff.hpp"
#include "k8s/client/paths.hpp"
#include "k8s/client/request.hpp"

namespace scoria::host::api {

inline const kube::Resource pods{"v1", "pods"};
inline const kube::Resource nodes{"v1", "nodes"};
inline const kube::Resource events{"v1", "events"};
inline const kube::Resource pod_groups{"scheduling.volcano.sh/v1beta1", "podgroups"};
inline const kube::Resource queues{"scheduling.volcano.sh/v1beta1", "queues"};

constexpr int not_found = 404;
constexpr int conflict = 409;
constexpr int too_many_requests = 429;

/// The pauses between attempts at something that pods are waiting for.
constexpr kube::Backoff urgent_backoff{std::chrono::milliseconds(100), std::chrono::seconds(10)};

/// The server understood the request and said no, so sending it again is unlikely to help.
bool refused(const kube::Response& response);

/// The server itself, and not some proxy before it, says that there is no such object.
bool absent(const kube::Response& response);

std::string full_name(const ObjectName& object);
std::string pod_path(const ObjectName& pod, std::string_view subresource = {});

inline std::string_view version_of(const Document& object) {
  return object.root()["metadata"]["resourceVersion"].text();
}

/// An object of a kind with several versions is written in the one in which it was read.
inline kube::Resource resource_of(Value object, std::string_view usual_version, std::string_view plural) {
  const Value own = object["apiVersion"];
  return {std::string(own ? own.text() : usual_version), std::string(plural)};
}

inline int64_t generation_of(Value object) {
  return object["metadata"]["generation"].integer().value_or(0);
}

/// The object in a successful answer. Empty for any other answer.
Document object_in(const kube::Response& response);

kube::Request merge_patch(std::string path, const JsonObject& metadata);

/// A PUT of the object as it was read, with another status. It conflicts if the object has changed since.
kube::Request put_status(std::string path, Value object, const JsonObject& status);

Value find_condition(Value status, std::string_view type);

struct Condition {
  std::string_view type;
  std::string_view status;
  std::string_view reason;
  std::string_view message;
  int64_t generation = 0;  ///< Unless it is 0, it is the condition's observedGeneration.

  bool is_in(Value object_status) const;

  /// The JSON of the status's conditions, with this one in the place of its own type and of `opposite`.
  std::string added_to(Value object_status, Millis now, std::string_view opposite = {}) const;
};

/// The JSON of the status's conditions, less those of the two types.
std::string conditions_without(Value status, std::string_view first, std::string_view second);

/// What is left of a message without its figures, which change far more often than its meaning.
std::string without_numbers(std::string_view message);

}  // namespace scoria::host::api
