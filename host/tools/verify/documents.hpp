// Makes and changes the JSON objects that the checks feed to the host.
#pragma once

#include "k8s/objects/manifests.hpp"

namespace scoria::host::verify {

/// Parses text that is known to be JSON.
Document json(std::string_view text);

using FieldPath = std::initializer_list<std::string_view>;

/// Copies the object with one field set, or removed if `value` is absent. A path reaches all items of a list.
Document with_field(Value object, FieldPath path, Value value);
Document with_text(Value object, FieldPath path, std::string_view words);

/// Returns a copy that is another object to the host.
Document renamed(Value object, std::string_view name);

/// Copies an object that belongs to the node `from` for another node, and returns nothing for any other. It
/// belongs to the node if its name starts or ends with the node's, or if one of its strings is that name.
std::optional<Manifest> copy_for_node(const Manifest& object, std::string_view from, std::string_view to);

/// Returns the object's strings, numbers and booleans outside its metadata.
std::vector<Value> scalars_of(const Manifest& object);

/// Returns a copy of the object in which one scalar is replaced.
Manifest with_scalar(const Manifest& object, Value scalar, std::string_view words);

}  // namespace scoria::host::verify
