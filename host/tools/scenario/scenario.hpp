// Finds and runs scenarios: folders with a cluster, a configuration and the right outcome.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace scoria::host {

/// The folder itself if it is a scenario, else those below it, in name order. Throws InputError if it cannot
/// be read.
std::vector<std::filesystem::path> find_scenarios(const std::filesystem::path& folder);

/// The unmet expectations of the first step that has any, one line each, with their place in expect.toml.
/// None means that it passed. `plugin_dirs` are searched before those of its configuration. Throws
/// InputError.
std::vector<std::string> run_scenario(const std::filesystem::path& folder,
                                      const std::vector<std::filesystem::path>& plugin_dirs);

}  // namespace scoria::host
