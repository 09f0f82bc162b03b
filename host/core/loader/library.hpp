// Opens a plugin's .so file, once its permissions and header have been checked.
#pragma once

#include <filesystem>

#include "core/loader/description.hpp"

namespace boost::dll {
class shared_library;
}

namespace scoria::host {

/// A Library must outlive every table and string that the plugin hands out.
class Library {
 public:
  /// Throws LoadError.
  explicit Library(const std::filesystem::path& file);
  /// A copy shares the code, and needs no file.
  Library(const Library&) = default;
  Library& operator=(const Library&) = delete;
  ~Library();

  const std::filesystem::path& file() const { return file_; }
  /// Returns the file_version() that was loaded.
  const char* version() const { return version_; }
  /// Keeps the code loaded for good, for a plugin that cannot be destroyed or unloaded.
  void pin() const;
  const scoria_plugin& plugin() const { return plugin_; }
  const PluginDescription& description() const { return description_; }

 private:
  std::filesystem::path file_;
  const char* version_;
  std::shared_ptr<boost::dll::shared_library> handle_;
  scoria_plugin plugin_;
  PluginDescription description_;
};

}  // namespace scoria::host
