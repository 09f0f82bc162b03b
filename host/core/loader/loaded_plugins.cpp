#include "core/loader/loaded_plugins.hpp"

#include "base/input_error.hpp"
#include "core/loader/adapters/adapters.hpp"
#include "core/loader/search_path.hpp"

namespace scoria::host {
namespace {

void check_unique(const std::string& id, const std::vector<std::unique_ptr<Instance>>& loaded) {
  for (const auto& other : loaded) {
    if (other->library().description().id != id) continue;
    throw LoadError(concat("its id \"", id, "\" is also that of ", other->name(), " (",
                           other->library().file().string(), ")"));
  }
}

void check_offers(Instance& instance, bool listed_as_device) {
  if (instance.offered_hooks().empty()) throw LoadError("it offers no hook that this host knows");
  if (instance.offers(SCORIA_DEVICE) == listed_as_device) return;
  throw LoadError(listed_as_device ? "it is not a device backend; list it under [[plugin]]"
                                   : "it is a device backend; list it under [[device]]");
}

}  // namespace

LoadedPlugins::LoadedPlugins(const Config& config, Cluster& cluster, const LoadedPlugins* loaded)
    : cluster_(cluster) {
  const SearchPath search(config.plugin_dirs);
  const auto add = [&](const PluginEntry& entry, bool is_device) {
    if (loaded == nullptr) return load(entry, is_device, search.locate(entry), nullptr);
    const Library& open = loaded->instances_.at(instances_.size())->library();
    load(entry, is_device, open.file(), &open);
  };
  if (loaded == nullptr) {
    // A misspelt name would leave the plugin that was meant switched on.
    for (const PluginEntry& entry : config.disabled) search.locate(entry);
  }
  for (const PluginEntry& entry : config.plugins) add(entry, /*is_device=*/false);
  for (const PluginEntry& entry : config.devices) add(entry, /*is_device=*/true);
}

LoadedPlugins::~LoadedPlugins() {
  cluster_.release_plugin_data();
}

void LoadedPlugins::load(const PluginEntry& entry, bool is_device, const std::filesystem::path& file,
                         const Library* open) {
  try {
    auto library = open != nullptr ? std::make_unique<Library>(*open) : std::make_unique<Library>(file);
    check_unique(library->description().id, instances_);
    Instance& instance =
        *instances_.emplace_back(std::make_unique<Instance>(std::move(library), entry, cluster_, hooks_));
    check_offers(instance, is_device);
    for (const auto add : {add_chips, add_node_hooks, add_job_hooks, add_quota_hooks, add_observers,
                           add_bind_hooks, add_supply_hooks}) {
      add(instance, hooks_);
    }
    const std::vector<std::string>& rules = instance.library().description().implements;
    hooks_.implements.insert(hooks_.implements.end(), rules.begin(), rules.end());
  } catch (const LoadError& error) {
    throw InputError(
        concat(entry.place, ": cannot load ", entry.name, " (", file.string(), "): ", error.what()));
  }
}

void LoadedPlugins::time_calls() {
  for (const auto& instance : instances_) instance->time_calls();
}

std::vector<CallCount> LoadedPlugins::call_counts() const {
  std::vector<CallCount> counts;
  counts.reserve(instances_.size());
  for (const auto& instance : instances_)
    counts.push_back({instance->name(), instance->timed_calls(), instance->time_in_calls()});
  return counts;
}

std::vector<FaultCount> LoadedPlugins::fault_counts() const {
  std::vector<FaultCount> counts;
  counts.reserve(instances_.size());
  for (const auto& instance : instances_) counts.push_back({instance->name(), instance->fault_count()});
  return counts;
}

}  // namespace scoria::host
