// Writes the JSON of patches.
#pragma once

#include "scoria/kit/device/strings.hpp"

namespace scoria::dra {

using device::json_string;

/// The items are JSON already.
inline std::string json_array(std::span<const std::string> items) {
  std::string members;
  for (const std::string& item : items) device::add_item(members, item);
  return concat("[", members, "]");
}

inline std::string json_strings(std::vector<std::string> texts) {
  for (std::string& words : texts) words = json_string(words);
  return json_array(texts);
}

inline std::string to_json(Value value) {
  if (!value) return "null";
  if (value.kind() == SCORIA_STRING) return json_string(value.text());
  if (value.is_scalar()) return std::string(value.text());
  std::string members;
  for (const Value member : value) {
    const std::string key = value.is_object() ? json_string(member.key()) + ":" : "";
    device::add_item(members, key + to_json(member));
  }
  return value.is_object() ? concat("{", members, "}") : concat("[", members, "]");
}

}  // namespace scoria::dra
