// Merges the patches of pod_patches.yaml into pod templates.
#pragma once

#include <map>

#include "base/json/document.hpp"

namespace scoria::host {

/// The text for each <word> in a patch.
using PatchWords = std::map<std::string_view, std::string>;

/// Returns the patch of that name, which must exist.
Value pod_patch(std::string_view name);

/// Throws FieldError if a field of the template has another type than in a patch.
Document patched(Value pod_template, std::span<const Value> patches, const PatchWords& words);

/// The built-in copy of pod_patches.yaml.
std::string_view pod_patches_text();

}  // namespace scoria::host
