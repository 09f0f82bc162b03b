// Reads the TOML configuration, and checks it as far as is possible without loading plugins.
#pragma once

#include <filesystem>
#include <map>

#include "core/model/settings.hpp"

namespace scoria::host {

constexpr int64_t max_plugin_weight = 1'000;

/// Describes one [[plugin]] or [[device]].
struct PluginEntry {
  std::string name;
  std::filesystem::path path;  ///< If it is empty, the loader searches for <name>.so.
  int64_t weight = 1;
  Document arguments;  ///< The loader checks these `args` against the plugin's description.

  std::string place;  ///< Errors start with this "file:line".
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
  /// These entries have `enabled = false` but removed nothing, so the loader checks their spelling.
  std::vector<PluginEntry> disabled;
  /// These are the files that `extends` led to. A change to one of them brings a reload.
  std::vector<std::filesystem::path> files;
};

/// Reads the file, or else the built-in configuration. Throws InputError.
Config load_config(const std::optional<std::filesystem::path>& file);

/// Errors speak of `name`, and relative paths start from its folder. Throws InputError.
Config parse_config(std::string_view toml_text, const std::filesystem::path& name);

/// Returns the built-in copy of conf/scoria.toml.
std::string_view default_config_text();

}  // namespace scoria::host
