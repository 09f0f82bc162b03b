// Lists the installed plugins and device backends, with what each offers.
#pragma once

#include "core/config/config.hpp"
#include "core/loader/description.hpp"

namespace scoria::host {

struct InstalledPlugin {
  std::string name;
  std::filesystem::path file;
  PluginDescription description;   ///< Empty if the file cannot be loaded.
  std::vector<std::string> hooks;  ///< Their ids. Empty after any error.
  std::string error;
  bool configured = false;  ///< The configuration loads it.

  bool is_device() const;
};

/// Every file on the configuration's search path, and those that it names by path. Each is tried by itself,
/// with its configured arguments or else its defaults.
std::vector<InstalledPlugin> list_installed(const Config& config);

}  // namespace scoria::host
