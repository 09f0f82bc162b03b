#include "server/report/stored_state.hpp"

namespace scoria::host {
namespace {

Status check_stored_version(Value field) {
  const int64_t version = field.integer().value_or(0);
  if (version > stored_version)
    return Status::no(concat("it has version ", version, ", and this Scoria reads up to ", stored_version));
  return version < 1 ? Status::no("it is damaged, or not Scoria's: it has no valid version") : Status();
}

}  // namespace

std::string StatePlace::month_name(int month) const {
  return concat(lease, month < 10 ? "-usage-0" : "-usage-", month);
}

Status check_stored(Value config_map) {
  if (config_map["data"].empty() && config_map["binaryData"].empty()) return {};
  return check_stored_version(config_map["data"][stored_version_key]);
}

SavedState engine_sections_of(Value config_map) {
  SavedState sections;
  for (const Value entry : config_map["data"]) {
    if (entry.key() != stored_version_key && entry.key() != open_days_key && entry.key() != configuration_key)
      sections.emplace(entry.key(), entry.text());
  }
  return sections;
}

std::optional<Millis> time_of_save(Value config_map) {
  return parse_time(config_map["metadata"]["annotations"][saved_annotation].text());
}

Status check_section(Value section) {
  if (section["version"].integer() > stored_version) return check_stored_version(section["version"]);
  const bool sound = section["version"].integer() > 0 && section["saved"].integer() >= 0 && section["state"];
  return sound ? Status() : Status::no("it is damaged");
}

}  // namespace scoria::host
