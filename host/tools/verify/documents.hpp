// Makes and changes the JSON objects that the checks feed to the host.
#pragma once

#include "base/json/document.hpp"

namespace scoria::host::verify {

/// The text must be JSON.
Document json(std::string_view text);

using FieldPath = std::initializer_list<std::string_view>;

/// A copy with one field set, or removed if `value` is absent. A path through a list leads to all its items.
Document with_field(Value object, FieldPath path, Value value);
Document with_text(Value object, FieldPath path, std::string_view words);

/// A copy that is another object to the host.
Document renamed(Value object, std::string_view name);

}  // namespace scoria::host::verify
