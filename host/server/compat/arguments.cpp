#include "server/compat/arguments.hpp"

#include <cmath>

#include "base/json/reader.hpp"
#include "scoria/duration.hpp"

namespace scoria::host::migrate {
namespace {

std::vector<std::string_view> keys_in(const ArgumentSpec& spec, std::string_view dialect) {
  std::vector<std::string_view> keys;
  for (std::string_view key : split(spec.imported_from, '|')) {
    if (const size_t colon = key.find(':'); colon != std::string_view::npos) {
      if (key.substr(0, colon) != dialect) continue;
      key.remove_prefix(colon + 1);
    }
    if (!key.empty()) keys.push_back(key);
  }
  return keys;
}

std::optional<Document> to_number(Value value) {
  const std::optional<double> number = value.number();
  if (!number || !std::isfinite(*number)) return std::nullopt;
  return number_document(spell_number(*number));
}

std::optional<Document> to_integer(const ArgumentSpec& spec, Value value) {
  if (const std::optional<int64_t> integer = value.integer()) return number_document(concat(*integer));
  const std::optional<int64_t> millis = parse_duration(value.text());
  if (!millis || !spec.name.ends_with("seconds")) return std::nullopt;
  return number_document(concat((*millis + 999) / 1000));
}

/// Flags are all text, and files may quote their numbers.
std::optional<Document> convert(const ArgumentSpec& spec, Value value) {
  if (spec.accepts(value)) return Document::copy_of(value);
  if (!value.is_scalar()) return std::nullopt;
  if (spec.type == SCORIA_ARGUMENT_STRING) return text_document(value.text());
  if (spec.type == SCORIA_ARGUMENT_NUMBER) return to_number(value);
  if (spec.type == SCORIA_ARGUMENT_INTEGER) return to_integer(spec, value);
  const std::optional<bool> truth = value.boolean();
  if (spec.type != SCORIA_ARGUMENT_BOOLEAN || !truth) return std::nullopt;
  return DocumentBuilder().scalar(SCORIA_BOOLEAN, *truth ? "true" : "false").finish();
}

/// Volcano counts some durations in whole minutes, and ignores any other value.
std::optional<Document> minutes_to_duration(Value value) {
  const int64_t minutes = parse_integer(trim(value.text())).value_or(0);
  const std::string duration = minutes % 60 == 0 ? concat(minutes / 60, "h") : concat(minutes, "m");
  return parse_duration(duration) > 0 ? std::optional(text_document(duration)) : std::nullopt;
}

void set_argument(DraftEntry& entry, DraftArgument argument, ImportNotes& notes) {
  const auto earlier = std::ranges::find(entry.arguments, argument.spec, &DraftArgument::spec);
  if (earlier == entry.arguments.end()) {
    entry.arguments.push_back(std::move(argument));
  } else if (earlier->origin.empty()) {
    *earlier = std::move(argument);
  } else if (!same_value(earlier->value.root(), argument.value.root())) {
    notes.note(argument.place,
               concat(argument.origin, ": ", argument.spec->name, " of ", entry.name(),
                      " already has another value, from ", earlier->place.lead(), earlier->origin));
  }
}

void take_plain(DraftEntry& entry, const ArgumentSpec& spec, const Setting& setting, ImportNotes& notes) {
  if (setting.value().is_scalar() && setting.value().text().empty()) return;
  const bool in_minutes = spec.type == SCORIA_ARGUMENT_STRING && setting.key.ends_with("Minutes");
  if (std::optional<Document> value =
          in_minutes ? minutes_to_duration(setting.value()) : convert(spec, setting.value())) {
    return set_argument(entry, {&spec, std::move(*value), setting.key, setting.place}, notes);
  }
  const std::string message =
      concat(setting.key, " is not a valid ", in_minutes ? "number of minutes" : spec.type_name());
  if (entry.plugin->is_device()) {
    notes.gap(setting.place, message);
  } else {
    notes.note(setting.place, message + ", so the default applies");
  }
}

void take_weights(DraftEntry& entry, const ArgumentSpec& spec, std::string_view key, SettingList& settings,
                  ImportNotes& notes) {
  std::map<std::string, Document> weights;
  std::optional<Place> place;
  const auto weigh = [&](std::string_view resource, const std::string& weight_key, Document weight) {
    if (const Setting* setting = settings.take(weight_key)) {
      place = setting->place;
      if (const auto number = to_number(setting->value()); number && number->root().number() >= 0) {
        weight = *number;
      } else {
        notes.note(setting->place, concat(weight_key, " is not a valid weight, so the default applies"));
      }
    }
    weights[std::string(resource)] = std::move(weight);
  };
  const std::string_view stem = key.substr(0, key.rfind('.') + 1);
  for (const Value usual : spec.default_value.root()) {
    weigh(usual.key(), concat(stem, usual.key()), spec.default_value.part(usual));
  }
  if (const Setting* listed = settings.find(key); listed != nullptr && listed->value().is_scalar()) {
    place = settings.take(key)->place;
    for (const std::string_view piece : split(listed->value().text(), ',')) {
      const std::string_view resource = trim(piece);
      if (!resource.empty()) weigh(resource, concat(key, ".", resource), number_document("1"));
    }
  }
  if (!place) return;
  DocumentBuilder builder;
  builder.begin_object();
  for (const auto& [resource, weight] : weights) builder.key(resource).copy(weight.root());
  set_argument(entry, {&spec, builder.end().finish(), concat(stem, "*"), *place}, notes);
}

}  // namespace

std::vector<std::string_view> keys_of(const InstalledPlugin& plugin, std::string_view dialect) {
  std::vector<std::string_view> keys;
  for (const ArgumentSpec& spec : plugin.description.arguments) {
    std::ranges::copy(keys_in(spec, dialect), std::back_inserter(keys));
  }
  return keys;
}

void take_arguments(DraftEntry& entry, SettingList& settings, ImportNotes& notes, std::string_view dialect) {
  for (const ArgumentSpec& spec : entry.plugin->description.arguments) {
    for (const std::string_view key : keys_in(spec, dialect)) {
      if (spec.type == SCORIA_ARGUMENT_TABLE && key.ends_with(".resources")) {
        take_weights(entry, spec, key, settings, notes);
      } else if (const Setting* setting = settings.take(key)) {
        take_plain(entry, spec, *setting, notes);
      }
    }
  }
}

void take_weight(DraftEntry& entry, const Setting* setting, ImportNotes& notes) {
  if (setting == nullptr) return;
  const std::optional<int64_t> weight = setting->value().integer();
  if (weight) {
    entry.weight = std::clamp<int64_t>(*weight, 0, max_plugin_weight);
    entry.weight_origin = setting->key;
  }
  if (weight != entry.weight) {
    notes.note(setting->place, concat(setting->key, " is not a whole number from 0 to ", max_plugin_weight,
                                      ", so ", entry.name(), " has the weight ", entry.weight));
  }
}

}  // namespace scoria::host::migrate
