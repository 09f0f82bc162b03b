#include <set>

#include "base/nearest_name.hpp"
#include "base/text.hpp"
#include "scoria/abi/nodes.h"
#include "server/compat/arguments.hpp"
#include "server/compat/import_rules.hpp"
#include "server/compat/revocable_zones.hpp"
#include "server/compat/volcano.hpp"

namespace scoria::host::migrate {
namespace {

bool offers(const DraftEntry& entry, std::string_view hook) {
  return std::ranges::find(entry.plugin->hooks, hook) != entry.plugin->hooks.end();
}

bool is_off(const Setting* setting) {
  return setting != nullptr && setting->value().boolean() == false;
}

bool filters_nothing(Value facts, const SettingList& settings) {
  if (facts["harmless_unfiltered"]) return is_off(settings.find("enablePredicate"));
  return facts["harmless"] && std::ranges::none_of(facts["filters_with"], [&](Value key) {
           const Setting* setting = settings.find(key.text());
           return setting != nullptr &&
                  is_on(setting->value().is_object() ? setting->value()["enable"] : setting->value());
         });
}

/// Volcano adds up the parts of a score, where a plugin here gives their weighted mean.
int64_t sum_of_parts(Value parts, const SettingList& settings) {
  int64_t sum = 0;
  for (const Value part : parts) {
    const Setting* setting = settings.find(part.key());
    Value given = setting != nullptr ? setting->value() : Value();
    if (part.is_object()) {
      if (given["enable"].boolean() != true) continue;
      given = given["weight"];
    }
    const int64_t weight = given.integer().value_or(-1);
    const bool valid = weight >= 0 && weight <= max_plugin_weight;
    sum += valid ? weight : (part.is_object() ? part["weight"] : part).integer().value();
  }
  return std::min<int64_t>(sum, max_plugin_weight);
}

/// A key that ends in * stands for every name that starts with the rest.
Value facts_of(Value plugins, std::string_view name) {
  for (const Value facts : plugins) {
    const std::string_view key = facts.key();
    if (key == name || (key.ends_with('*') && name.starts_with(key.substr(0, key.size() - 1)))) return facts;
  }
  return {};
}

class ConfReader {
 public:
  ConfReader(Place place, Draft& draft) : place_(std::move(place)), draft_(draft), notes_(draft.notes) {}

  std::optional<ConfigMapName> read(Value conf) {
    report_other_keys(conf, "", {"actions", "tiers", "configurations", "metrics"});
    metrics_ = as_object(conf["metrics"]);
    for (const Value tier : as_object_list(conf["tiers"])) {
      report_other_keys(tier, "a tier", {"plugins"});
      for (const Value plugin : as_object_list(tier["plugins"])) read_plugin(plugin);
    }
    add_required_plugins();
    read_actions(conf);
    settle_gang_eviction();
    if (!metrics_.empty() && !reads_metrics_)
      notes_.remark(place_.at(metrics_), "metrics: no plugin reads them");
    if (!draft_.maintenance.empty() && !draft_.evicts())
      notes_.note(place_, volcano_["plugins"]["tdm"]["zones"]["without_eviction"].text());
    report_unloaded_rules();
    return config_map_;
  }

 private:
  void report_other_keys(Value object, std::string_view owner,
                         std::initializer_list<std::string_view> known) {
    SettingList keys;
    keys.add_members(object, place_);
    for (const std::string_view key : known) keys.take(key);
    notes_.leftovers(keys, owner, {});
  }

  void read_plugin(Value plugin) {
    const std::string_view name = required_string(plugin, "name");
    const Value facts = facts_of(volcano_["plugins"], name);
    const Place place = place_.at(plugin);
    SettingList settings;
    settings.add_members(plugin, place);
    settings.add_members(as_object(plugin["arguments"]), place);
    settings.take("name");
    settings.take("arguments");

    if (facts["metrics_type"] && !read_metrics(name, facts, settings, place)) return;
    if (facts["zones"]) {
      if (filters_nothing(facts, settings)) return report_missing(name, true, place);
      import_revocable_zones(facts["zones"], settings, draft_);
    } else if (const Value backend = facts["backend"]) {
      DraftEntry* entry = draft_.load(backend["name"].text(), place);
      if (entry == nullptr) return report_missing(name, false, place);
      entry->weight = backend["weight"].integer().value();
      entry->weight_origin = name;
    } else if (!facts["only_switches"]) {
      DraftEntry* entry = draft_.load(name, place);
      if (entry == nullptr) return report_missing(name, filters_nothing(facts, settings), place);
      take_arguments(*entry, settings, notes_);
      if (offers(*entry, SCORIA_SCORE)) read_weight(*entry, facts, settings);
    }
    if (name == guard_["plugin"].text()) read_gang_guard(settings);
    load_companions(facts, settings, place);
    read_switches(facts, settings);
    if (facts["note"]) notes_.note(place, concat(name, ": ", facts["note"].text()));
    for (const Value note : facts["notes"]) notes_.note(place, concat(name, ": ", note.text()));
    notes_.leftovers(settings, name, {facts, volcano_["plugin_flags"]});
  }

  /// Adds the top-level `metrics` to a plugin's settings. Returns false if the plugin is left out.
  bool read_metrics(std::string_view name, Value facts, SettingList& settings, const Place& place) {
    reads_metrics_ = true;
    const std::string_view type = metrics_["type"].text();
    const std::string_view wanted = facts["metrics_type"].text();
    if (!type.empty() && type != wanted) {
      notes_.add(filters_nothing(facts, settings) ? Severity::Note : Severity::Gap,
                 place_.at(metrics_["type"]),
                 concat("metrics.type: Scoria's ", name, " reads only ", wanted));
      return false;
    }
    if (type.empty() || metrics_["address"].text().empty()) {
      notes_.note(
          place,
          concat(name, " is left out, since without metrics.type and metrics.address it knows no load"));
      return false;
    }
    settings.add_members(metrics_, place, "metrics.");
    settings.take("metrics.type");
    return true;
  }

  void read_gang_guard(SettingList& settings) {
    has_guard_ = true;
    for (const Value flag : guard_["switches"]) {
      if (is_off(settings.take(flag.text()))) unguarded_.insert(flag.key());
    }
  }

  /// Returns whether the action may take a gang below its minimum, or nothing if it evicts no pod.
  std::optional<bool> breaks_gangs(std::string_view action, const SettingList& arguments) const {
    if (guard_["switches"][action]) return !has_guard_ || unguarded_.contains(action);
    const std::string_view argument = guard_["action_argument"].text();
    if (!volcano_["actions"][action]["defaults"][argument]) return std::nullopt;
    return !is_off(arguments.find(concat(action, ".", argument)));
  }

  /// Volcano decides for each action whether it may break a gang, and Scoria once for all of them.
  void settle_gang_eviction() {
    DraftEntry* entry = draft_.entry(guard_["plugin"].text());
    if (entry == nullptr) return;
    const std::string_view name = guard_["argument"].text();
    const auto is_it = [name](const DraftArgument& argument) { return argument.spec->name == name; };
    const bool evicts = !breaking_.empty() || !sparing_.empty();
    if (evicts ? breaking_.empty() : has_guard_ && unguarded_.empty()) {
      if (evicts) notes_.note(place_, concat(name, " = false: ", guard_["spared_note"].text()));
      return;
    }
    std::erase_if(entry->arguments, is_it);
    if (!evicts) return;
    notes_.note(place_, concat("Volcano may evict a gang's needed pods in ", listed(breaking_), ", so ", name,
                               " stays true: Scoria then evicts that gang whole",
                               sparing_.empty() ? "" : ", also in ", listed(sparing_)));
  }

  void report_missing(std::string_view name, bool harmless, const Place& place) {
    const std::string lead = concat("Scoria has no plugin ", excerpt_of(name));
    if (harmless) return notes_.note(place, lead + "; as configured it keeps no pod off any node");
    notes_.gap(place, lead + ", which may keep pods off nodes or give them devices");
  }

  void read_weight(DraftEntry& entry, Value facts, SettingList& settings) {
    entry.weight = facts["default_weight"].integer().value_or(entry.weight);
    if (const Value parts = facts["weight_parts"]) {
      entry.weight = sum_of_parts(parts, settings);
      entry.weight_origin = "the sum of its parts' weights";
    }
    for (const std::string& key : {std::string("weight"), entry.name() + ".weight"}) {
      const Setting* setting = settings.find(key);
      if (setting != nullptr && !setting->taken) take_weight(entry, settings.take(key), notes_);
    }
    if (is_off(settings.find("enableNodeOrder"))) {
      entry.weight = 0;
      entry.weight_origin = settings.take("enableNodeOrder")->key;
    }
  }

  void load_companions(Value facts, SettingList& settings, const Place& place) {
    for (const Value name : facts["with"]) {
      if (DraftEntry* entry = draft_.load(name.text(), place)) {
        take_arguments(*entry, settings, notes_);
      } else {
        notes_.note(place, concat(name.text(), " is not installed, so the pods that need it wait"));
      }
    }
  }

  void read_switches(Value facts, SettingList& settings) {
    for (const Value backend : facts["switches"]) {
      const Setting* setting = settings.take(backend.key());
      if (setting == nullptr || !setting->boolean()) continue;
      DraftEntry* entry = draft_.load(backend.text(), setting->place);
      if (entry == nullptr) {
        notes_.gap(setting->place,
                   concat(setting->key, ": Scoria has no device backend ", excerpt_of(backend.text())));
        continue;
      }
      take_arguments(*entry, settings, notes_);
      entry->weight = 0;
      take_weight(*entry, settings.take(facts["weight"].text()), notes_);
      if (const Value map = facts["config_map"]) {
        config_map_ = {text_or_default(map["namespace"], settings), text_or_default(map["name"], settings)};
      }
    }
  }

  static std::string text_or_default(Value fact, SettingList& settings) {
    const Setting* setting = settings.take(fact["argument"].text());
    return std::string(
        (setting != nullptr && is_on(setting->value()) ? setting->value() : fact["default"]).text());
  }

  void add_required_plugins() {
    for (const Value name : volcano_["always"]) {
      if (draft_.entry(name.text()) != nullptr || draft_.load(name.text(), place_) == nullptr) continue;
      notes_.note(place_,
                  concat(name.text(),
                         " is added: Volcano ignores its rules without it, but Scoria would make pods wait"));
      SettingList none;
      load_companions(volcano_["plugins"][name.text()], none, place_);
    }
  }

  /// Notes the rules of pods that no loaded plugin implements. A queue's fields only get a warning, and are
  /// left out.
  void report_unloaded_rules() {
    for (const InstalledPlugin& plugin : draft_.installed) {
      std::vector<std::string> rules = plugin.description.implements;
      std::erase_if(rules, [](const std::string& rule) { return rule.starts_with("spec."); });
      if (rules.empty() || draft_.entry(plugin.name) != nullptr) continue;
      notes_.note(place_, concat("without the plugin ", plugin.name, ", pods that depend on ", listed(rules),
                                 " wait; Volcano ignores that"));
    }
  }

  void read_actions(Value conf) {
    if (trim(as_string(conf["actions"])).empty()) throw FieldError(conf, "actions is missing");
    const Value configurations = as_object_list(conf["configurations"]);
    std::vector<std::string_view> names = split(conf["actions"].text(), ',');
    for (std::string_view& name : names) {
      name = trim(name);
      read_action(name, configurations, place_.at(conf["actions"]));
    }
    for (const Value configuration : configurations) {
      const std::string_view name = required_string(configuration, "name");
      if (std::ranges::find(names, name) != names.end()) {
        report_other_keys(configuration, name, {"name", "arguments"});
      } else if (const Value facts = volcano_["configurations"][name]) {
        SettingList settings;
        settings.add_members(as_object(configuration["arguments"]), place_.at(configuration));
        notes_.leftovers(settings, name, {facts});
      } else {
        notes_.remark(place_.at(configuration),
                      concat(excerpt_of(name), " has arguments, but is not among the actions"));
      }
    }
  }

  void read_action(std::string_view name, Value configurations, const Place& place) {
    const Value facts = volcano_["actions"][name];
    if (!facts) {
      place.fail(concat("unknown action ", excerpt_of(name),
                        suggestion_from(name, volcano_["actions"], &Value::key)));
    }
    if (!facts["as"]) return notes_.note(place, concat("the action ", name, ": ", facts["note"].text()));
    draft_.add_action(facts["as"].text());

    const std::string prefix = concat(name, ".");
    SettingList settings;
    for (const Value usual : facts["defaults"]) settings.add(concat(prefix, usual.key()), usual, place);
    for (const Value configuration : configurations) {
      if (configuration["name"].text() == name)
        settings.add_members(as_object(configuration["arguments"]), place, prefix);
    }
    if (const std::optional<bool> breaks = breaks_gangs(name, settings))
      (*breaks ? breaking_ : sparing_).emplace_back(name);
    for (DraftEntry& entry : draft_.entries) take_arguments(entry, settings, notes_);
    notes_.leftovers(settings, "", {volcano_["action_arguments"]});
  }

  Value volcano_ = import_rules()["volcano"];
  Value guard_ = volcano_["gang_guard"];
  Place place_;
  Draft& draft_;
  ImportNotes& notes_;
  std::optional<ConfigMapName> config_map_;
  Value metrics_;
  bool reads_metrics_ = false;
  bool has_guard_ = false;
  std::set<std::string_view> unguarded_;  ///< The guard is switched off for these actions.
  std::vector<std::string> breaking_;     ///< These actions may take a gang below its minimum.
  std::vector<std::string> sparing_;      ///< These actions evict, but keep gangs at their minimum.
};

}  // namespace

std::optional<ConfigMapName> import_volcano_conf(Value conf, const Place& place, Draft& draft) {
  try {
    return ConfReader(place, draft).read(conf);
  } catch (const FieldError& error) {
    place.at(error.at()).fail(describe(error, conf));
  }
}

}  // namespace scoria::host::migrate
