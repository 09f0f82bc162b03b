#include "base/json/scanner.hpp"

#include <string>

#include "scoria/text.hpp"

namespace scoria::kube {
namespace {

size_t closing_quote(std::string_view text, size_t opening) {
  size_t at = opening + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return at;
}

}  // namespace

std::vector<std::string_view> split_json(std::string_view container) {
  std::vector<std::string_view> parts;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < container.size(); ++at) {
    const char c = container[at];
    if (c == '"') at = closing_quote(container, at);
    if ((c == '{' || c == '[') && ++depth == 1) start = at + 1;
    const bool closed = (c == '}' || c == ']') && --depth == 0;
    if (closed || (c == ',' && depth == 1)) {
      if (const auto part = trim(container.substr(start, at - start)); !part.empty()) parts.push_back(part);
      start = at + 1;
    }
    if (closed) return parts;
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

}  // namespace scoria::kube
