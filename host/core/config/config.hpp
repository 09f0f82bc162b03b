// Reads the TOML configuration, and checks it as far as is possible without loading plugins.
#pragma once

#include <filesystem>
#include <map>

#include "core/model/settings.hpp"

namespace scoria::host {

/// One [[plugin]] or [[device]].
struct PluginEntry {
  std::string name;
  std::filesystem::path path;  ///< Empty to search for <name>.so.
  int64_t weight = 1;
  Document arguments;  ///< Its `args`, if any. The loader checks them against the plugin's description.

  std::string place;  ///< "file:line", for errors.
  std::map<std::string, std::string, std::less<>> argument_places;

  const std::string& place_of(std::string_view argument) const {
    const auto found = argument_places.find(argument);
    return found == argument_places.end() ? place : found->second;
  }
};

struct Config {
  Settings settings;
  std::vector<std::filesystem::path> plugin_dirs;
  std::vector<PluginEntry> plugins;
  std::vector<PluginEntry> devices;
  /// Entries with `enabled = false` that removed nothing. The loader checks that they are not misspelt.
  std::vector<PluginEntry> disabled;
  /// These are the files that `extends` led to. A change to one of them brings a reload.
  std::vector<std::filesystem::path> files;
};

/// Without a file, the built-in configuration. Throws InputError.
Config load_config(const std::optional<std::filesystem::path>& file);

/// Errors speak of `name`, and relative paths start from its folder. Throws InputError.
Config parse_config(std::string_view toml_text, const std::filesystem::path& name);

/// The built-in copy of conf/scoria.toml.
std::string_view default_config_text();

}  // namespace scoria::host
