// Text helpers for plugins.
#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scoria/abi/base.h"

namespace scoria {

constexpr std::string_view text(scoria_str str) {
  return {str.data, str.size};
}

constexpr scoria_str to_abi(std::string_view view) {
  return {view.data(), view.size()};
}

/// Joins text and integers.
template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::string result;
  const auto append = [&result]<typename Part>(const Part& part) {
    if constexpr (std::same_as<Part, scoria_str>) {
      result += text(part);
    } else if constexpr (std::integral<Part> && !std::same_as<Part, char>) {
      result += std::to_string(part);
    } else {
      result += part;
    }
  };
  (append(parts), ...);
  return result;
}

/// A decimal integer with an optional sign, and nothing else.
template <std::integral Integer = int64_t>
std::optional<Integer> parse_integer(std::string_view digits) {
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.remove_prefix(1);
  Integer value{};
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

/// The spellings that Go programs accept in annotations.
inline std::optional<bool> parse_boolean(std::string_view word) {
  for (const std::string_view yes : {"true", "1", "t", "T", "True", "TRUE"}) {
    if (word == yes) return true;
  }
  for (const std::string_view no : {"false", "0", "f", "F", "False", "FALSE"}) {
    if (word == no) return false;
  }
  return std::nullopt;
}

/// Keeps empty pieces, so there is always one more piece than separators.
inline std::vector<std::string_view> split(std::string_view list, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = list.find(separator); end != std::string_view::npos; end = list.find(separator)) {
    pieces.push_back(list.substr(0, end));
    list.remove_prefix(end + 1);
  }
  pieces.push_back(list);
  return pieces;
}

/// Spells the text as a JSON string, with its quotes.
inline std::string json_quoted(std::string_view words) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string json = "\"";
  for (const char each : words) {
    const auto code = static_cast<unsigned char>(each);
    if (code < ' ' || each == '"' || each == '\\') {
      json += concat("\\u00", digits[code / 16], digits[code % 16]);
    } else {
      json += each;
    }
  }
  return json + '"';
}

inline std::string_view trim(std::string_view padded) {
  constexpr std::string_view blanks = " \t\r\n";
  padded.remove_prefix(std::min(padded.find_first_not_of(blanks), padded.size()));
  return padded.substr(0, padded.find_last_not_of(blanks) + 1);
}

}  // namespace scoria
