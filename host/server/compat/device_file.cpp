#include "server/compat/device_file.hpp"

#include "base/json/writer.hpp"
#include "server/compat/arguments.hpp"
#include "server/compat/import_rules.hpp"

namespace scoria::host::migrate {
namespace {

std::string_view section_of(std::string_view key) {
  return key.substr(0, key.find('.'));
}

bool reads_section(const InstalledPlugin& plugin, std::string_view dialect, std::string_view section) {
  const std::vector<std::string_view> keys = keys_of(plugin, dialect);
  return plugin.is_device() && std::ranges::find(keys, section, section_of) != keys.end();
}

std::string_view dialect_of(const SourceFile& file) {
  const std::string all = concat(file.config_map, " ", file.name, " ", to_json(file.manifest.root()));
  const auto is_there = [&all](Value mark) { return all.find(mark.text()) != std::string::npos; };
  return std::ranges::any_of(import_rules()["volcano"]["device_file_marks"], is_there) ? "volcano" : "hami";
}

bool is_as_shipped(Value section, Value shipped) {
  return std::ranges::all_of(section,
                             [shipped](Value member) { return same_value(member, shipped[member.key()]); });
}

}  // namespace

DeviceFile::DeviceFile(const SourceFile& file) : file_(file), dialect_(dialect_of(file)) {
  const Place place = file.place();
  for (const Value section : file.manifest.root()) {
    if (section.is_object()) {
      settings_.add_members(section, place, concat(section.key(), "."));
    } else if (section) {
      settings_.add(std::string(section.key()), section, place.at(section));
    }
  }
}

bool DeviceFile::configures(const InstalledPlugin& plugin) const {
  return std::ranges::any_of(file_.manifest.root(),
                             [&](Value section) { return reads_section(plugin, dialect_, section.key()); });
}

void DeviceFile::apply(Draft& draft) {
  for (DraftEntry& entry : draft.entries) {
    if (entry.plugin->is_device()) take_arguments(entry, settings_, draft.notes, dialect_);
  }
  for (const Value section : file_.manifest.root()) report_section(section, draft);
  draft.notes.leftovers(settings_, "", {import_rules()["device_file"]});
}

/// Reports the section as a whole, unless a loaded backend reads it.
void DeviceFile::report_section(Value section, Draft& draft) {
  const auto reads_it = [&](const InstalledPlugin& plugin) {
    return reads_section(plugin, dialect_, section.key());
  };
  if (!section ||
      std::ranges::any_of(draft.entries, [&](const DraftEntry& entry) { return reads_it(*entry.plugin); }))
    return;
  settings_.take(section.key());
  for (const Value member : section) settings_.take(concat(section.key(), ".", member.key()));

  const Place place = file_.place().at(section);
  if (const auto backend = std::ranges::find_if(draft.installed, reads_it);
      backend != draft.installed.end()) {
    draft.notes.remark(place,
                       concat(section.key(), ": the old scheduler does not turn this on, so the backend ",
                              backend->name, " is not loaded"));
  } else if (const Value retired = import_rules()["device_file"]["retired"][section.key()]) {
    const std::string message = concat(section.key(), ": ", retired["note"].text());
    draft.notes.add(is_as_shipped(section, retired["shipped"]) ? Severity::Note : Severity::Gap, place,
                    message);
  } else if (to_json(section).find("\"resource") != std::string::npos && !is_volcanos()) {
    draft.notes.gap(place, concat("Scoria has no device backend for ", excerpt_of(section.key())));
  } else {
    draft.notes.note(place, concat(section.key(), ": Scoria has no such setting"));
  }
}

}  // namespace scoria::host::migrate
