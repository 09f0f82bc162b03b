// Joins, shortens and escapes text.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <string>
#include <string_view>

namespace scoria::host {

template <typename Items>
std::string listed(const Items& items, std::string_view separator = ", ") {
  return fmt::format("{}", fmt::join(items, separator));
}

/// Whether the text has only ASCII letters, digits and these marks.
inline bool is_alnum_or(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(text, [marks](char c) {
    return std::isalnum(c & 0xFF) != 0 || marks.find(c) != std::string_view::npos;
  });
}

inline bool is_object_name(std::string_view name) {
  constexpr std::string_view characters = "abcdefghijklmnopqrstuvwxyz0123456789-.";
  return !name.empty() && name.front() != '.' && name.find_first_not_of(characters) == std::string_view::npos;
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

/// Replaces each of the `special` characters with the spelling at the same index.
inline std::string respelled(std::string_view text, std::string_view special,
                             std::initializer_list<std::string_view> spellings) {
  std::string result;
  for (const char next : text) {
    const size_t at = special.find(next);
    result += at == std::string_view::npos ? std::string_view(&next, 1) : spellings.begin()[at];
  }
  return result;
}

}  // namespace scoria::host
