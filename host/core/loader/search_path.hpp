// Finds plugins and device backends by name in a list of folders.
#pragma once

#include "core/config/config.hpp"

namespace scoria::host {

class SearchPath {
 public:
  /// Searches `plugin_dirs`, and then ../lib/scoria/{plugins,devices} beside the running binary.
  explicit SearchPath(std::vector<std::filesystem::path> plugin_dirs);

  /// Throws an InputError with the nearest installed name.
  std::filesystem::path locate(const PluginEntry& entry) const;

  /// Lists the files folder by folder, each sorted. A file is left out if an earlier folder has its name.
  std::vector<std::filesystem::path> installed() const;

 private:
  std::vector<std::filesystem::path> folders_;
};

}  // namespace scoria::host
