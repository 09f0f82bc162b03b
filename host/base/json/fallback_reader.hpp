// The API server keeps any JSON that Go's scanner passes, as in a ResourceClaim's opaque parameters, and
// simdjson refuses some of that. This slower parser takes it all.
#pragma once

#include <optional>
#include <string_view>

#include "base/json/document.hpp"

namespace scoria::host {

/// Returns nothing if the text is not one JSON value. It leaves out metadata.managedFields.
///
/// A number keeps its spelling, whatever its size. Half a surrogate pair becomes U+FFFD, as in Go. An array
/// or object inside 1,000 others is kept like a number, as its spelling: it is then written back unchanged,
/// and no reader recurses into it.
std::optional<Document> parse_json_slowly(std::string_view json);

/// Names the builder's next value. A key that is too long for a document is cut, and ends in a hash of the
/// whole, so that different keys still differ.
DocumentBuilder& add_key_of_any_size(std::string_view key, DocumentBuilder& builder);

}  // namespace scoria::host
