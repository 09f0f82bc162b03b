#include "core/loader/search_path.hpp"

#include <set>

#include "base/input_error.hpp"
#include "base/nearest_name.hpp"
#include "base/text.hpp"

namespace scoria::host {

namespace fs = std::filesystem;

SearchPath::SearchPath(std::vector<fs::path> plugin_dirs) : folders_(std::move(plugin_dirs)) {
  const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  folders_.push_back(prefix / "lib/scoria/plugins");
  folders_.push_back(prefix / "lib/scoria/devices");
}

fs::path SearchPath::locate(const PluginEntry& entry) const {
  if (!entry.path.empty()) return entry.path;
  const std::string file_name = entry.name + ".so";
  std::vector<std::string> searched;
  for (const fs::path& folder : folders_) {
    // A broken link or an unreadable folder must fail, not give way to a later file of the same name.
    std::error_code error;
    if (fs::symlink_status(folder / file_name, error).type() != fs::file_type::not_found)
      return folder / file_name;
    searched.push_back(folder.string());
  }
  std::vector<std::string> names;
  for (const fs::path& file : installed()) names.push_back(file.stem().string());
  throw InputError(concat(entry.place, ": unknown plugin \"", entry.name, "\" (no ", file_name, " in ",
                          listed(searched), ")", suggestion_from(entry.name, names)));
}

std::vector<fs::path> SearchPath::installed() const {
  std::vector<fs::path> files;
  std::set<fs::path> names;
  for (const fs::path& folder : folders_) {
    std::error_code absent;
    const std::set<fs::path> sorted(fs::directory_iterator(folder, absent), fs::directory_iterator());
    for (const fs::path& file : sorted) {
      if (file.extension() == ".so" && names.insert(file.filename()).second) files.push_back(file);
    }
  }
  return files;
}

}  // namespace scoria::host
