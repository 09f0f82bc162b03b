// Spells a configuration as one TOML file, for a reader that has none of the files that it came from.
#pragma once

#include "core/config/config.hpp"

namespace scoria::host {

/// It leaves out `plugin_dirs` and the folders of plugins' paths, which mean nothing on another machine.
std::string portable_text(const Config& config);

}  // namespace scoria::host
