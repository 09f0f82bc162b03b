#include "server/compat/draft.hpp"

#include "base/input_error.hpp"
#include "core/loader/loaded_plugins.hpp"
#include "server/compat/import_rules.hpp"

namespace scoria::host::migrate {
namespace {

/// This text stands for a place in the loader's errors, and is cut off them.
constexpr std::string_view draft_place = "the import";

void add_once(std::vector<std::string>& list, std::string_view word) {
  if (std::ranges::find(list, word) == list.end()) list.emplace_back(word);
}

void add_entry(const DraftEntry& entry, Config& config) {
  DocumentBuilder builder;
  builder.begin_object();
  for (const DraftArgument& argument : entry.arguments)
    builder.key(argument.spec->name).copy(argument.value.root());
  (entry.plugin->is_device() ? config.devices : config.plugins)
      .push_back(
          {.name = entry.name(), .arguments = builder.end().finish(), .place = std::string(draft_place)});
}

/// Tries to load the entry after those of `config`.
Status try_loading(const DraftEntry& entry, Config config) {
  add_entry(entry, config);
  try {
    check_loads(config);
    return {};
  } catch (const InputError& error) {
    const std::string message = error.what();
    return {Status::No, message.substr(message.starts_with(draft_place) ? draft_place.size() + 2 : 0)};
  }
}

void drop_refused_arguments(DraftEntry& entry, const Config& bare, ImportNotes& notes) {
  if (try_loading(entry, bare).ok()) return;
  for (const DraftArgument& argument : std::exchange(entry.arguments, {})) {
    entry.arguments.push_back(argument);
    const Status loaded = try_loading(entry, bare);
    if (loaded.ok()) continue;
    entry.arguments.pop_back();
    const std::string message = concat(argument.origin, " is refused: ", loaded.message);
    if (entry.plugin->is_device()) {
      notes.gap(argument.place, message);
    } else {
      notes.note(argument.place, message + "; the default applies");
    }
  }
}

}  // namespace

Draft::Draft(std::vector<std::filesystem::path> folders)
    : plugin_dirs(std::move(folders)), installed(list_installed({.plugin_dirs = plugin_dirs})) {
  std::erase_if(installed, [](const InstalledPlugin& plugin) { return !plugin.status.ok(); });
}

DraftEntry* Draft::entry(std::string_view name) {
  const auto found = std::ranges::find(entries, name, &DraftEntry::name);
  return found == entries.end() ? nullptr : &*found;
}

DraftEntry* Draft::load(std::string_view name, const Place& place) {
  if (DraftEntry* loaded = entry(name)) return loaded;
  const auto plugin = std::ranges::find(installed, name, &InstalledPlugin::name);
  if (plugin == installed.end()) return nullptr;
  DraftEntry& fresh = entries.emplace_back(DraftEntry{.plugin = &*plugin, .place = place});
  for (const ArgumentSpec& spec : plugin->description.arguments) {
    if (const Value preset = import_rules()["presets"][name][spec.name]) {
      fresh.arguments.push_back({.spec = &spec, .value = Document::copy_of(preset)});
    }
  }
  return &fresh;
}

void Draft::add_name(std::string_view name) {
  if (!name.empty()) add_once(names, name);
}

void Draft::add_action(std::string_view action) {
  add_once(actions, action);
}

bool Draft::evicts() const {
  return std::ranges::count(actions, "preempt") + std::ranges::count(actions, "reclaim") > 0;
}

void Draft::drop_refused() {
  const Config bare{.plugin_dirs = plugin_dirs};
  Config kept = bare;
  entries.remove_if([&](DraftEntry& candidate) {
    drop_refused_arguments(candidate, bare, notes);
    const Status loaded = try_loading(candidate, kept);
    if (loaded.ok()) {
      add_entry(candidate, kept);
    } else {
      notes.gap(candidate.place, loaded.message);
    }
    return !loaded.ok();
  });
}

void check_loads(const Config& config) {
  Cluster cluster(config.settings);
  const LoadedPlugins plugins(config, cluster);
}

}  // namespace scoria::host::migrate
