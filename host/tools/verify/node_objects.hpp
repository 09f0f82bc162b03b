// Copies and alters the objects, other than the Node, in which a device plugin reports a node's cards.
#pragma once

#include "k8s/objects/manifests.hpp"

namespace scoria::host::verify {

/// A copy of the object for another node. Nothing unless the object belongs to the node `from`, which it does
/// if its name starts or ends with the node's, or if one of its strings is the node's name.
std::optional<Manifest> copy_for_node(const Manifest& object, std::string_view from, std::string_view to);

/// Returns the object's strings, numbers and booleans outside its metadata.
std::vector<Value> scalars_of(const Manifest& object);

/// Returns a copy of the object in which one scalar is replaced.
Manifest with_scalar(const Manifest& object, Value scalar, std::string_view words);

}  // namespace scoria::host::verify
