// Checks a plugin's configured arguments against its description.
#pragma once

#include "core/config/config.hpp"
#include "core/loader/description.hpp"

namespace scoria::host {

/// Adds the defaults to the entry's `args`. Throws InputError for an unknown argument or a wrong type.
Document complete_arguments(const PluginEntry& entry, const std::vector<ArgumentSpec>& specs);

}  // namespace scoria::host
