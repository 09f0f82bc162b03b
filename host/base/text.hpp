// Joins and shortens text for messages.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace scoria::host {

template <typename Items>
std::string listed(const Items& items, std::string_view separator = ", ") {
  return fmt::format("{}", fmt::join(items, separator));
}

/// Returns at most `limit` bytes from the start of the text, and never ends within a UTF-8 character.
inline std::string_view utf8_prefix(std::string_view text, size_t limit) {
  while (limit > 0 && limit < text.size() && (text[limit] & 0xC0) == 0x80) --limit;
  return text.substr(0, limit);
}

/// Cuts a text that is longer than `limit` bytes, and then appends "...".
inline std::string abridged(std::string_view text, size_t limit = 200) {
  return std::string(utf8_prefix(text, limit)) + (text.size() > limit ? "..." : "");
}

}  // namespace scoria::host
