#include "base/json/scanner.hpp"

#include <algorithm>
#include <string>

#include "scoria/text.hpp"

namespace scoria::host {

size_t skip_any(std::string_view json, size_t at, std::string_view characters) {
  while (at < json.size() && std::ranges::find(characters, json[at]) != characters.end()) ++at;
  return std::min(at, json.size());
}

size_t end_of_string(std::string_view json, size_t at) {
  while (true) {
    at = json.find('"', at + 1);
    if (at == std::string_view::npos) return json.size();
    size_t backslashes = 0;
    while (json[at - backslashes - 1] == '\\') ++backslashes;
    if (backslashes % 2 == 0) return at + 1;
  }
}

size_t end_of_value(std::string_view json, size_t at) {
  if (json[at] == '"') return end_of_string(json, at);
  if (json[at] != '{' && json[at] != '[') return std::min(json.find_first_of(",]}", at), json.size());
  size_t depth = 0;
  do {
    const char next = json[at];
    if (next == '{' || next == '[') ++depth;
    if (next == '}' || next == ']') --depth;
    at = next == '"' ? end_of_string(json, at) : at + 1;
  } while (depth > 0 && at < json.size());
  return at;
}

std::vector<std::string_view> split_json(std::string_view container) {
  container = trim(container);
  if (!container.starts_with('{') && !container.starts_with('[')) return {};
  std::vector<std::string_view> parts;
  for (size_t start = 1, at = 1; at < container.size();) {
    const char next = container[at];
    const bool closes = next == '}' || next == ']';
    if (closes || next == ',') {
      if (const auto part = trim(container.substr(start, at - start)); !part.empty()) parts.push_back(part);
      start = at + 1;
    }
    if (closes) return parts;
    at = next == '"' || next == '{' || next == '[' ? end_of_value(container, at) : at + 1;
  }
  return {};
}

std::string_view json_member(std::string_view object, std::string_view key) {
  const std::string quoted = '"' + std::string(key) + '"';
  for (const std::string_view member : split_json(object)) {
    if (member.starts_with(quoted)) return trim(member.substr(member.find(':', quoted.size()) + 1));
  }
  return {};
}

}  // namespace scoria::host
