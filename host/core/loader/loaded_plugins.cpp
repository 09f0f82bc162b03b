#include "core/loader/loaded_plugins.hpp"

#include <spdlog/spdlog.h>

#include "base/input_error.hpp"
#include "core/loader/adapters/adapters.hpp"
#include "core/loader/containment/restart.hpp"
#include "core/loader/containment/stand_ins.hpp"
#include "core/loader/plugin_file.hpp"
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

/// Changed arguments may be the cure as well as a changed file, so either lifts the quarantine.
std::shared_ptr<Quarantine> quarantine_of(const PluginEntry& entry, const std::string& version) {
  std::string arguments;
  append_signature(arguments, entry.arguments.root());
  const bool serves = containment() == Containment::Server;
  return std::make_shared<Quarantine>(
      entry.name, Quarantine::Versions{version, concat(version, " ", NameHash()(arguments))},
      incident_history(), serves ? std::optional(time_since_boot()) : std::nullopt);
}

LoadedPlugins::Source open_source(const PluginEntry& entry, const std::filesystem::path& file) {
  const std::string version = file_version(file);
  LoadedPlugins::Source source{file, quarantine_of(entry, version)};
  const Quarantine& quarantine = *source.quarantine;
  if (quarantine.taken_out()) spdlog::error("{}", quarantine.absence().message);
  if (quarantine.use() == PluginUse::NotOpened) return source;
  source.library = std::make_shared<Library>(file);
  if (source.library->version() != version) throw LoadError("it is still being written");
  if (quarantine.skips("destroy") || quarantine.skips(static_destructors)) source.library->pin();
  return source;
}

/// Of a plugin that is taken out, only the hooks whose faults hold back the right pods and evictions stay.
void keep_refusing_hooks(Hooks& offered, Hooks& hooks) {
  std::ranges::move(offered.chips, std::back_inserter(hooks.chips));
  std::ranges::move(offered.predicates, std::back_inserter(hooks.predicates));
  std::ranges::move(offered.victims, std::back_inserter(hooks.victims));
  // A snapshot must still hold the objects that the plugin reads.
  for (ApiKind& kind : offered.kinds) {
    if (std::ranges::count(hooks.kinds, kind) == 0) hooks.kinds.push_back(std::move(kind));
  }
}

}  // namespace

LoadedPlugins::LoadedPlugins(const Config& config, Cluster& cluster, const LoadedPlugins* loaded)
    : cluster_(cluster) {
  const SearchPath search(config.plugin_dirs);
  const auto add = [&](const PluginEntry& entry, bool is_device) {
    if (loaded == nullptr) return load(entry, is_device, search.locate(entry), nullptr);
    const Source& open = loaded->sources_.at(sources_.size());
    load(entry, is_device, open.file, &open);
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
                         const Source* open) {
  try {
    const Source& source = sources_.emplace_back(open != nullptr ? *open : open_source(entry, file));
    Quarantine& quarantine = *source.quarantine;
    if (quarantine.taken_out()) {
      add_stand_ins(quarantine, source.library ? &source.library->description() : nullptr, is_device,
                    cluster_, hooks_);
    }
    if (quarantine.use() >= PluginUse::NotCreated) return;

    auto library = std::make_unique<Library>(*source.library);
    check_unique(library->description().id, instances_);
    Instance& instance = *instances_.emplace_back(
        std::make_unique<Instance>(std::move(library), entry, cluster_, hooks_, &quarantine));
    check_offers(instance, is_device);
    instance.name_kinds(observed_kinds(instance));
    Hooks offered;
    for (const auto add : {add_chips, add_node_hooks, add_job_hooks, add_quota_hooks, add_observers,
                           add_bind_hooks, add_supply_hooks, add_upkeep_hooks}) {
      add(instance, quarantine.taken_out() ? offered : hooks_);
    }
    if (quarantine.taken_out()) return keep_refusing_hooks(offered, hooks_);
    const std::vector<std::string>& rules = instance.library().description().implements;
    hooks_.implements.insert(hooks_.implements.end(), rules.begin(), rules.end());
  } catch (const LoadError& error) {
    throw InputError(
        concat(entry.place, ": cannot load ", entry.name, " (", file.string(), "): ", error.what()));
  }
}

bool LoadedPlugins::retry_is_due() const {
  return std::ranges::any_of(sources_, [](const Source& source) {
    return source.quarantine->taken_out() && source.quarantine->pause_has_ended(time_since_boot());
  });
}

std::vector<WarningEvent> LoadedPlugins::take_quarantine_warnings() {
  std::vector<WarningEvent> warnings;
  for (const Source& source : sources_) {
    if (!source.quarantine->empty())
      std::ranges::move(source.quarantine->take_warnings(), std::back_inserter(warnings));
  }
  return warnings;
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
