// Holds the configuration that an import is making.
#pragma once

#include <list>

#include "core/loader/catalog.hpp"
#include "server/compat/import_notes.hpp"

namespace scoria::host::migrate {

struct DraftArgument {
  const ArgumentSpec* spec;
  Document value;
  std::string origin;  ///< It is the old key, or empty for a preset.
  Place place;
};

/// Describes one [[plugin]] or [[device]].
struct DraftEntry {
  const std::string& name() const { return plugin->name; }

  const InstalledPlugin* plugin;
  Place place;
  int64_t weight = 1;
  std::string weight_origin;
  std::vector<DraftArgument> arguments;
};

struct Draft {
  explicit Draft(std::vector<std::filesystem::path> folders);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  DraftEntry* entry(std::string_view name);
  /// Adds the entry unless it is there. Returns null if the plugin is not installed.
  DraftEntry* load(std::string_view name, const Place& place);

  void add_name(std::string_view name);
  void add_action(std::string_view action);
  bool evicts() const;

  /// Leaves out, and reports, each argument and entry that the plugins refuse.
  void drop_refused();

  std::vector<std::filesystem::path> plugin_dirs;
  std::vector<InstalledPlugin> installed;

  std::vector<std::string> names;
  std::vector<std::string> actions;
  std::string default_queue;
  std::vector<std::string> node_selector;  ///< Each label is written as "key=value".
  std::vector<std::string> maintenance;    ///< Each window is written as "key=value HH:MM/HH:MM".
  std::list<DraftEntry> entries;
  ImportNotes notes;
};

/// Throws an InputError unless `scoria config check` would pass it.
void check_loads(const Config& config);

/// Writes the draft, with the notes and each argument's origin as comments. Defaults are left out.
std::string to_toml(const Draft& draft);

}  // namespace scoria::host::migrate
