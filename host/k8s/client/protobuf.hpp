// Edits an object's metadata in Kubernetes' protobuf encoding. Only that encoding keeps the bytes of raw JSON
// in the object, which the API server compares in an immutable field.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace scoria::kube {

/// Returns the object with these finalizers, or nothing if it is malformed or of another resourceVersion.
std::optional<std::string> with_finalizers(std::string_view object, std::string_view version,
                                           std::span<const std::string> finalizers);

}  // namespace scoria::kube
