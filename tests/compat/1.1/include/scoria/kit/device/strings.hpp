// Reading and writing the small text formats of device annotations.
#pragma once

#include "scoria/host.hpp"

namespace scoria::device {

/// Says no to a pod, a node or a record.
template <typename... Parts>
[[noreturn, gnu::cold]] void refuse(const Parts&... parts) {
  throw Refusal(concat(parts...));
}

inline void warn_about(Host host, const Pod& pod, std::string_view problem) {
  host.warn(concat("pod ", pod.namespace_name, '/', pod.name, ": ", problem));
}

/// Someone else's text in a message: quoted, and cut if it is long.
inline std::string excerpt(std::string_view words) {
  constexpr size_t longest = 60;
  if (words.size() <= longest) return concat('"', words, '"');
  size_t end = longest;
  while (end > 0 && (words[end] & 0xC0) == 0x80) --end;  // Not within a UTF-8 character.
  return concat('"', words.substr(0, end), "...\"");
}

inline bool same_letter(char a, char b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return lower(a) == lower(b);
}

inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), same_letter);
}

inline bool contains_ignoring_case(std::string_view whole, std::string_view part) {
  for (; whole.size() >= part.size(); whole.remove_prefix(1)) {
    if (equal_ignoring_case(whole.substr(0, part.size()), part)) return true;
  }
  return false;
}

/// The trimmed items of a comma list, less the blank ones.
inline std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items;
  for (const std::string_view item : split(list, ',')) {
    if (!trim(item).empty()) items.push_back(trim(item));
  }
  return items;
}

inline void add_item(std::string& list, std::string_view item) {
  if (!list.empty()) list += ',';
  list += item;
}

inline std::string json_string(std::string_view words) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string json = "\"";
  for (const char c : words) {
    if (c == '"' || c == '\\') json += '\\';
    if (static_cast<unsigned char>(c) >= ' ') {
      json += c;
    } else {
      json.append("\\u00").append({hex[c / 16], hex[c % 16]});
    }
  }
  return json += '"';
}

/// `,"name":amount`, or nothing for zero, as Go programs write optional members.
inline std::string json_amount(std::string_view name, int32_t amount) {
  return amount != 0 ? concat(",\"", name, "\":", amount) : "";
}

/// A JSON object as Go programs read it: names match in any case, and an absent member is zero.
/// A member of the wrong type is refused.
class Fields {
 public:
  explicit Fields(Value object) : object_(object) {
    if (object && !object.is_object()) refuse("an object is expected, not ", excerpt(object.text()));
  }

  Value operator[](std::string_view name) const {
    for (const Value member : object_) {
      if (equal_ignoring_case(member.key(), name)) return member;
    }
    return {};
  }

  std::string_view string(std::string_view name) const { return typed(name, SCORIA_STRING, "text").text(); }
  bool boolean(std::string_view name) const {
    return typed(name, SCORIA_BOOLEAN, "true or false").text() == "true";
  }
  Value array(std::string_view name) const { return typed(name, SCORIA_ARRAY, "a list"); }

  int32_t integer(std::string_view name, int32_t lowest = 0) const {
    const Value member = typed(name, SCORIA_NUMBER, "a number");
    if (!member) return 0;
    const std::optional<int32_t> number = parse_integer<int32_t>(member.text());
    if (!number || *number < lowest) refuse(name, " cannot be ", member.text());
    return *number;
  }

 private:
  Value typed(std::string_view name, uint16_t kind, std::string_view expected) const {
    const Value member = (*this)[name];
    if (member && member.kind() != kind)
      refuse(name, " must be ", expected, ", not ", excerpt(member.text()));
    return member;
  }

  Value object_;
};

/// Valid until the running hook returns.
inline Value parse_array(Host host, std::string_view json) {
  const Value array = host.parse_json(json);
  if (!array.is_array()) refuse(excerpt(json), " is not a JSON array");
  return array;
}

/// Runs a reader, and puts the place that it reads before any refusal.
template <typename Reader>
auto reading(std::string_view place, const Reader& reader) {
  try {
    return reader();
  } catch (const Refusal& refusal) {
    refuse(place, ": ", refusal.what());
  }
}

}  // namespace scoria::device
