// Lists the installed plugins and device backends, with what each offers.
#pragma once

#include "base/status.hpp"
#include "core/config/config.hpp"
#include "core/loader/description.hpp"

namespace scoria::host {

struct InstalledPlugin {
  std::string name;
  std::filesystem::path file;
  PluginDescription description;   ///< It is empty if the file cannot be loaded.
  std::vector<std::string> hooks;  ///< These ids are known only if the status is ok.
  Status status;
  bool configured = false;  ///< The configuration loads it.

  bool is_device() const;
};

/// Lists the files on the search path, and those that are configured by path. Each is tried by itself,
/// with its configured arguments or else its defaults.
std::vector<InstalledPlugin> list_installed(const Config& config);

}  // namespace scoria::host
