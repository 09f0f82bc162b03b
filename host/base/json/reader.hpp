// JSON to documents and back, and the timestamps that objects carry.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json/document.hpp"
#include "base/json/writer.hpp"
#include "base/time.hpp"

namespace simdjson::dom {
class element;
}

namespace scoria::host {

/// Leaves out metadata.managedFields, which is large and which nothing reads.
Document to_document(const simdjson::dom::element& element, DocumentBuilder& builder);

/// Nothing if the text is not one JSON value.
std::optional<Document> parse_json(std::string_view json);

/// A finite number, spelled as Kubernetes spells it in JSON.
std::string spell_number(double number);

/// RFC 3339, with any fraction and offset.
std::optional<Millis> parse_time(std::string_view spelling);

/// RFC 3339 in UTC and whole seconds, as the API server writes it.
std::string format_time(Millis time);

}  // namespace scoria::host
