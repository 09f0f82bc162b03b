#include "core/loader/catalog.hpp"

#include "core/loader/instance.hpp"
#include "core/loader/search_path.hpp"

namespace scoria::host {
namespace {

InstalledPlugin inspect(const PluginEntry& entry, const std::filesystem::path& file, bool configured) {
  InstalledPlugin found{
      .name = entry.name, .file = std::filesystem::absolute(file), .configured = configured};
  try {
    auto library = std::make_unique<Library>(file);
    found.description = library->description();
    // Only an instance can say which hooks it offers.
    Cluster cluster(Settings{});
    Hooks hooks;
    found.hooks = Instance(std::move(library), entry, cluster, hooks).offered_hooks();
  } catch (const std::runtime_error& error) {
    found.status = Status::no(error.what());
  }
  return found;
}

}  // namespace

bool InstalledPlugin::is_device() const {
  return std::ranges::find(hooks, SCORIA_DEVICE) != hooks.end();
}

std::vector<InstalledPlugin> list_installed(const Config& config) {
  std::vector<PluginEntry> entries = config.plugins;
  entries.insert(entries.end(), config.devices.begin(), config.devices.end());

  std::vector<InstalledPlugin> installed;
  for (const PluginEntry& entry : entries) {
    if (!entry.path.empty()) installed.push_back(inspect(entry, entry.path, true));
  }
  for (const std::filesystem::path& file : SearchPath(config.plugin_dirs).installed()) {
    const PluginEntry plain{.name = file.stem().string(), .place = "its defaults"};
    const auto entry = std::ranges::find(entries, plain.name, &PluginEntry::name);
    const bool configured = entry != entries.end() && entry->path.empty();
    installed.push_back(inspect(configured ? *entry : plain, file, configured));
  }
  return installed;
}

}  // namespace scoria::host
