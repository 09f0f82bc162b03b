// Parses JSON text into documents.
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

/// Returns nothing if the text is not one JSON value.
std::optional<Document> parse_json(std::string_view json);

/// Spells a finite number as Kubernetes spells it in JSON.
std::string spell_number(double number);

}  // namespace scoria::host
