#include "core/config/config.hpp"

#include "base/input_error.hpp"
#include "base/nearest_name.hpp"
#include "core/config/field.hpp"
#include "core/config/toml_file.hpp"

namespace scoria::host {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view default_name = "built-in configuration";
constexpr int64_t max_budget = 1'000'000'000;
constexpr int64_t max_cache_mib = int64_t{1} << 20;

/// Lists the files that are being read, each extended by the one before it.
using Chain = std::vector<fs::path>;

Actions read_actions(const Field& list) {
  using Switch = std::pair<std::string_view, bool Actions::*>;
  constexpr auto switches = std::to_array<Switch>({{"enqueue", &Actions::enqueue},
                                                   {"allocate", &Actions::allocate},
                                                   {"backfill", &Actions::backfill},
                                                   {"preempt", &Actions::preempt},
                                                   {"reclaim", &Actions::reclaim}});
  for (const Field& item : list.items()) {
    const std::string& name = item.string();
    if (std::ranges::find(switches, name, &Switch::first) == switches.end()) {
      item.fail(concat("unknown action \"", name, "\"", suggestion_from(name, switches, &Switch::first)));
    }
  }
  const std::vector<std::string> names = list.distinct_strings();
  Actions actions;
  for (const auto& [name, enabled] : switches)
    actions.*enabled = std::ranges::find(names, name) != names.end();
  return actions;
}

std::pair<std::string, std::string> read_label(const Field& item, const std::string& label,
                                               const Field& list) {
  const size_t equals = label.find('=');
  if (equals == 0 || equals == std::string::npos || label.find_first_of(" ,!") != std::string::npos ||
      label.rfind('=') != equals) {
    item.fail(concat("\"", label, "\" in ", list.name(), R"( is not one label, such as "pool=gpu")"));
  }
  return {label.substr(0, equals), label.substr(equals + 1)};
}

std::vector<std::pair<std::string, std::string>> read_node_selector(const Field& list) {
  std::vector<std::pair<std::string, std::string>> labels;
  for (const Field& item : list.items()) labels.push_back(read_label(item, item.string(), list));
  return labels;
}

std::vector<LabelMaintenance> read_maintenance(const Field& list) {
  std::vector<LabelMaintenance> entries;
  for (const Field& item : list.items()) {
    const std::string& words = item.string();
    const size_t space = std::min(words.find(' '), words.size());
    auto label = read_label(item, words.substr(0, space), list);
    const std::string_view times = trim(std::string_view(words).substr(space));
    auto windows = parse_maintenance_windows(times);
    if (!windows) item.fail(concat("\"", times, "\" in maintenance", not_a_window));
    entries.push_back({std::move(label), std::move(*windows)});
  }
  return entries;
}

void read_scheduler(const Field& table, Config& config) {
  Settings& settings = config.settings;
  const auto duration = [](Millis& target) { return [&target](const Field& f) { target = f.duration(); }; };
  const auto names = [&](const Field& f) {
    settings.names = f.distinct_strings();
    if (settings.names.empty()) f.fail("names must list at least one scheduler name");
  };
  const auto plugin_dirs = [&](const Field& f) {
    config.plugin_dirs.clear();
    for (const Field& item : f.items()) config.plugin_dirs.push_back(item.path());
  };
  table.read_keys(
      "in [scheduler]",
      {{"names", names},
       {"actions", [&](const Field& f) { settings.actions = read_actions(f); }},
       {"plugin_dirs", plugin_dirs},
       {"default_queue", [&](const Field& f) { settings.default_queue = f.string(); }},
       {"autoscaling", [&](const Field& f) { settings.autoscaling = f.boolean(); }},
       {"node_selector", [&](const Field& f) { settings.node_selector = read_node_selector(f); }},
       {"trial", [&](const Field& f) { settings.trial = f.boolean(); }},
       {"owner_wait", duration(settings.owner_wait)},
       {"hold_timeout", duration(settings.hold_timeout)},
       {"longest_grace_wait", duration(settings.longest_grace_wait)},
       {"admission_timeout", duration(settings.admission_timeout)},
       {"starvation_timeout", duration(settings.starvation_timeout)},
       {"gang_timeout", duration(settings.gang_timeout)},
       {"replacement_timeout", duration(settings.replacement_timeout)},
       {"maintenance_lead", duration(settings.maintenance_lead)},
       {"maintenance", [&](const Field& f) { settings.maintenance = read_maintenance(f); }},
       {"proposals_per_minute",
        [&](const Field& f) { settings.proposals_per_minute = f.integer(0, max_budget); }},
       {"prebind_timeout", duration(settings.prebind_timeout)},
       {"search_budget", [&](const Field& f) { settings.search_budget = f.integer(1, max_budget); }},
       {"eviction_budget", [&](const Field& f) { settings.eviction_budget = f.integer(1, max_budget); }},
       {"cache_mib", [&](const Field& f) { settings.cache_bytes = f.integer(1, max_cache_mib) << 20; }}});
}

void read_arguments(const Field& table, PluginEntry& entry) {
  for (const Field& argument : table.members()) entry.argument_places[argument.name()] = argument.place();
  DocumentBuilder builder;
  table.build(builder);
  entry.arguments = builder.finish();
}

/// Lays one file's entries over those of the file that it extends.
class EntryReader {
 public:
  using Entries = std::vector<PluginEntry>;

  explicit EntryReader(Entries& disabled) : disabled_(disabled) {}

  void read_all(const Field& list, Entries& entries, const Entries& other_section) {
    const std::string section = concat("[[", list.name(), "]]");
    for (const Field& table : list.tables()) {
      bool enabled = true;
      PluginEntry entry = read_entry(table, section, enabled);
      if (const auto [first, fresh] = places_.emplace(entry.name, entry.place); !fresh) {
        table.fail(concat("\"", entry.name, "\" is listed twice; it is also at ", first->second));
      }
      if (const auto other = std::ranges::find(other_section, entry.name, &PluginEntry::name);
          other != other_section.end()) {
        table.fail(
            concat("\"", entry.name, "\" is not a ", section, " in the extended file (", other->place, ")"));
      }
      merge(std::move(entry), enabled, entries);
    }
  }

 private:
  static PluginEntry read_entry(const Field& table, std::string_view section, bool& enabled) {
    PluginEntry entry{.place = table.place()};
    table.read_keys(concat("in ", section),
                    {{"name", [&](const Field& f) { entry.name = f.string(); }},
                     {"path", [&](const Field& f) { entry.path = f.path(); }},
                     {"enabled", [&](const Field& f) { enabled = f.boolean(); }},
                     {"weight", [&](const Field& f) { entry.weight = f.integer(0, max_plugin_weight); }},
                     {"args", [&](const Field& f) { read_arguments(f, entry); }}});
    if (entry.name.empty()) entry.name = entry.path.stem().string();
    if (entry.name.empty()) table.fail(concat(section, " needs a name or a path"));
    if (entry.path.empty() && entry.name.find('/') != std::string::npos) {
      table.fail(concat("the name \"", entry.name, "\" has a slash; give a file as path"));
    }
    return entry;
  }

  void merge(PluginEntry entry, bool enabled, Entries& entries) {
    const auto inherited = std::ranges::find(entries, entry.name, &PluginEntry::name);
    if (inherited == entries.end()) {
      (enabled ? entries : disabled_).push_back(std::move(entry));
    } else if (enabled) {
      *inherited = std::move(entry);
    } else {
      entries.erase(inherited);
    }
  }

  Entries& disabled_;
  std::map<std::string, std::string> places_;
};

Config read_config(std::string_view toml_text, const fs::path& name, Chain chain);

Config read_base(const Field& extends, const Chain& chain) {
  if (extends.string() == "default") return read_config(default_config_text(), default_name, {});
  const fs::path file = extends.path();
  for (const fs::path& reader : chain) {
    std::error_code unreadable;
    if (fs::equivalent(reader, file, unreadable)) {
      extends.fail(concat("extends makes a loop: ", file.string(), " is already being read"));
    }
  }
  Config base = read_config(read_toml_text(file, concat(extends.place(), ": ")), file, chain);
  base.files.push_back(file);
  return base;
}

Config read_config(std::string_view toml_text, const fs::path& name, Chain chain) {
  chain.push_back(name);
  const toml::table document = parse_toml(toml_text, name.string());
  // A failed export or an empty ConfigMap must not start a scheduler without any policy.
  if (document.empty()) {
    throw InputError(
        concat(name.string(), R"(:1: the file sets nothing; for the defaults, write extends = "default")"));
  }
  Config config;
  EntryReader entries(config.disabled);
  Field(document, "the file")
      .read_keys("at the top level",
                 {{"extends", [&](const Field& f) { config = read_base(f, chain); }},
                  {"scheduler", [&](const Field& f) { read_scheduler(f, config); }},
                  {"plugin", [&](const Field& f) { entries.read_all(f, config.plugins, config.devices); }},
                  {"device", [&](const Field& f) { entries.read_all(f, config.devices, config.plugins); }}});
  return config;
}

}  // namespace

Config load_config(const std::optional<fs::path>& file) {
  return file ? parse_config(read_toml_text(*file), *file)
              : parse_config(default_config_text(), default_name);
}

Config parse_config(std::string_view toml_text, const fs::path& name) {
  return read_config(toml_text, name, {});
}

}  // namespace scoria::host
