#include "server/compat/hami.hpp"

#include "base/text.hpp"
#include "server/compat/arguments.hpp"
#include "server/compat/import_rules.hpp"

namespace scoria::host::migrate {
namespace {

bool is_switched_off(const InstalledPlugin& backend, SettingList& flags) {
  const Value switches = import_rules()["hami"]["switches"];
  const auto flag = std::ranges::find(switches, backend.name, &Value::text);
  if (flag == switches.end()) return false;
  const Setting* setting = flags.take((*flag).key());
  return setting == nullptr || !setting->boolean();
}

bool takes_hami_flags(const InstalledPlugin& plugin) {
  return plugin.is_device() && std::ranges::any_of(keys_of(plugin, "hami"), [](std::string_view key) {
           return key.starts_with("--");
         });
}

void load_backends(std::optional<Program>& program, const std::vector<const DeviceFile*>& files,
                   Draft& draft) {
  for (const InstalledPlugin& plugin : draft.installed) {
    if (program && is_switched_off(plugin, program->flags)) continue;
    const auto file =
        std::ranges::find_if(files, [&](const DeviceFile* each) { return each->configures(plugin); });
    if (files.empty() ? !takes_hami_flags(plugin) : file == files.end()) continue;
    const bool from_volcano = draft.entry(plugin.name) != nullptr;
    DraftEntry& entry = *draft.load(plugin.name, files.empty() ? Place() : (*file)->source().place());
    if (!from_volcano) {
      entry.weight = import_rules()["hami"]["device_weight"].integer().value_or(1);
      entry.weight_origin = "in HAMi the node policy alone decides";
    }
    if (program) take_arguments(entry, program->flags, draft.notes);
  }
}

/// HAMi wants all of the labels on a node, and node_selector any.
void read_label_selector(SettingList& flags, bool beside_volcano, Draft& draft) {
  const std::vector<const Setting*> given = flags.take_all("--node-label-selector");
  if (given.empty() || given.back()->value().text().empty()) return;
  const Setting& flag = *given.back();
  const std::string_view label = literal_text(flag);
  if (label.find('=') == std::string_view::npos) flag.place.fail(concat(flag.key, " must be key=value"));
  if (given.size() > 1 || label.find(',') != std::string_view::npos) {
    draft.notes.gap(
        flag.place,
        concat(flag.key,
               ": node_selector cannot ask for several labels at once; give those nodes one label"));
  } else if (beside_volcano) {
    draft.notes.gap(flag.place,
                    concat(flag.key, ": node_selector would hold Volcano's pods to these nodes too"));
  } else {
    draft.node_selector.emplace_back(label);
  }
}

bool is_own_extender(Value extender) {
  const std::string_view url = extender["urlPrefix"].text();
  return url.find("//127.0.0.1") != std::string_view::npos ||
         url.find("//localhost") != std::string_view::npos;
}

void read_profiles(const SourceFile& file, std::vector<std::string_view>& names, ImportNotes& notes) {
  const Value root = file.manifest.root();
  const Place place = file.place();
  SettingList rest;
  rest.add_members(root, place);
  for (const std::string_view key : {"apiVersion", "kind", "profiles", "extenders"}) rest.take(key);
  for (const Value profile : as_object_list(root["profiles"])) {
    names.push_back(as_string(profile["schedulerName"]));
    rest.add_members(profile, place, "profiles.");
  }
  rest.take("profiles.schedulerName");
  notes.leftovers(rest, "kube-scheduler", {import_rules()["hami"]["flags"]});

  bool own_seen = false;
  for (const Value extender : as_object_list(root["extenders"])) {
    if (is_own_extender(extender) && !std::exchange(own_seen, true)) continue;
    if (extender["filterVerb"] || extender["bindVerb"]) {
      notes.gap(place.at(extender), "Scoria calls no extenders, and this one filters or binds");
    } else {
      notes.note(place.at(extender), "Scoria calls no extenders");
    }
  }
}

void read_names(ImportSources& sources, Draft& draft) {
  std::vector<std::string_view> names;
  for (std::optional<Program>* program : {&sources.hami, &sources.kube_scheduler}) {
    if (!*program) continue;
    if (const Setting* name = (*program)->flags.take("--scheduler-name"))
      names.push_back(literal_text(*name));
  }
  for (const SourceFile& file : sources.profiles) {
    try {
      read_profiles(file, names, draft.notes);
    } catch (const FieldError& error) {
      file.manifest.fail(error, Scope::AsWritten);
    }
  }
  if (std::erase(names, "default-scheduler") != 0) {
    draft.notes.note({}, "the name default-scheduler is left out, or Scoria would place every pod");
  }
  std::erase(names, "");
  if (names.empty()) names.emplace_back("hami-scheduler");
  // The webhook gives pods the first name, and pods with this one can go back to HAMi.
  const std::vector<std::string> earlier = std::exchange(draft.names, {});
  for (const std::string_view name : names) draft.add_name(name);
  for (const std::string& name : earlier) draft.add_name(name);
}

void report_rest(Program& program, std::string_view owner, ImportNotes& notes) {
  for (const std::string_view file : {"--device-config-file", "--config", "--policy-config-file"})
    program.flags.take(file);
  notes.leftovers(program.flags, owner, {import_rules()["hami"]["flags"]});
  notes.leftovers(program.environment, owner, {}, "Scoria reads no such variable");
}

bool load_policy(std::string_view name, Draft& draft) {
  if (draft.load(name, {}) != nullptr) return true;
  const std::string message = concat(name, " is not installed, so Scoria does without it");
  draft.notes.add(import_rules()["hami"]["limits"][name] ? Severity::Gap : Severity::Note, {}, message);
  return false;
}

}  // namespace

void import_hami(ImportSources& sources, const std::vector<const DeviceFile*>& files, Draft& draft) {
  const bool beside_volcano = !draft.names.empty();
  draft.notes.note({}, import_rules()["hami"]["note"].text());
  if (files.empty())
    draft.notes.note({},
                     "HAMi's device-config.yaml is not among the files, so the backends have their defaults");
  if (!sources.hami)
    draft.notes.note({}, "HAMi's Deployment is not among the files, so its flags have their defaults");
  read_names(sources, draft);
  load_backends(sources.hami, files, draft);
  if (sources.hami) {
    read_label_selector(sources.hami->flags, beside_volcano, draft);
    report_rest(*sources.hami, "", draft.notes);
  }
  if (sources.kube_scheduler) report_rest(*sources.kube_scheduler, "kube-scheduler", draft.notes);
}

void add_hami_policy(Draft& draft) {
  const Value hami = import_rules()["hami"];
  for (const Value action : hami["actions"]) draft.add_action(action.text());
  for (const Value name : hami["plugins"]) load_policy(name.text(), draft);
}

void join_hami_policy(Draft& draft) {
  const Value hami = import_rules()["hami"];
  draft.notes.note({}, "the actions and plugins are Volcano's, and apply to HAMi's pods too");
  for (const Value reason : hami["limits"]) {
    if (draft.entry(reason.key()) != nullptr || !load_policy(reason.key(), draft)) continue;
    draft.notes.note({},
                     concat(reason.key(), " is added, and applies to Volcano's pods too: ", reason.text()));
  }
  std::vector<std::string> lost;
  for (const Value action : hami["actions"]) {
    if (std::ranges::find(draft.actions, action.text()) == draft.actions.end())
      lost.push_back(concat("the action ", action.text()));
  }
  for (const Value name : hami["plugins"]) {
    if (draft.entry(name.text()) == nullptr) lost.push_back(concat("the plugin ", name.text()));
  }
  if (!lost.empty()) {
    draft.notes.note(
        {}, concat("HAMi's pods lose what its kube-scheduler does and Volcano's configuration lacks: ",
                   listed(lost)));
  }
}

}  // namespace scoria::host::migrate
