#include "server/compat/revocable_zones.hpp"

#include "base/text.hpp"
#include "base/time.hpp"

namespace scoria::host::migrate {
namespace {

/// Returns HH:MM for H:MM or HH:MM, and nothing for any other text.
std::string padded_time_of_day(std::string_view spelling) {
  const std::string padded = concat(spelling.size() == 4 ? "0" : "", spelling);
  return padded.size() == 5 && parse_time(concat("1970-01-01T", padded, ":00Z")) ? padded : "";
}

void import_zone(std::string_view label, std::string_view zone, const Setting& setting, Draft& draft) {
  const std::vector<std::string_view> ends = split(trim(setting.value().text()), '-');
  const std::string opens = padded_time_of_day(ends.front());
  const std::string shuts = padded_time_of_day(ends.back());
  if (zone.empty() || !is_alnum_or(zone, "-_.")) {
    draft.notes.note(setting.place,
                     concat(excerpt_of(setting.key), " names a zone that no node's label can"));
  } else if (ends.size() != 2 || opens.empty() || shuts.empty()) {
    draft.notes.gap(setting.place,
                    concat(setting.key, " is not H:MM-H:MM, so Volcano keeps every pod off that zone"));
  } else if (opens == shuts || (opens == "00:00" && shuts == "23:59")) {
    draft.notes.note(setting.place, concat(setting.key, " is open all day, so that zone gets no window"));
  } else {
    draft.maintenance.push_back(concat(label, "=", zone, " ", shuts, "/", opens));
  }
}

}  // namespace

void import_revocable_zones(Value facts, SettingList& settings, Draft& draft) {
  const std::string_view prefix = facts["prefix"].text();
  for (const Setting& setting : settings) {
    if (setting.key.starts_with(prefix) && settings.take(setting.key) == &setting)
      import_zone(facts["label"].text(), std::string_view(setting.key).substr(prefix.size()), setting, draft);
  }
}

}  // namespace scoria::host::migrate
