#pragma once

#include "core/config/config.hpp"

namespace scoria::host {

/// The folders in which plugins and device backends are found by name.
class SearchPath {
 public:
  /// These, and then ../lib/scoria/{plugins,devices} beside the running binary.
  explicit SearchPath(std::vector<std::filesystem::path> plugin_dirs);

  /// Throws an InputError with the nearest installed name.
  std::filesystem::path locate(const PluginEntry& entry) const;

  /// Folder by folder, each sorted. A file is left out if an earlier folder has its name.
  std::vector<std::filesystem::path> installed() const;

 private:
  std::vector<std::filesystem::path> folders_;
};

}  // namespace scoria::host
