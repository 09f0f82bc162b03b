// Times as the API server and the host spell them, such as 2026-06-01T10:00:00Z.
#pragma once

#include <array>
#include <ctime>

#include "scoria/text.hpp"

namespace scoria {
namespace detail {

inline constexpr const char* timestamp_format = "%Y-%m-%dT%H:%M:%SZ";

}  // namespace detail

/// Both functions work in Unix milliseconds, of which the spelling keeps whole seconds.
inline std::string timestamp_text(int64_t time) {
  const std::time_t seconds = time / 1000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> letters{};
  return {letters.data(), std::strftime(letters.data(), letters.size(), detail::timestamp_format, &parts)};
}

inline std::optional<int64_t> parse_timestamp(std::string_view spelling) {
  const std::string terminated(spelling);
  std::tm parts{};
  const char* rest = strptime(terminated.c_str(), detail::timestamp_format, &parts);
  if (rest == nullptr || *rest != '\0') return std::nullopt;
  return int64_t{timegm(&parts)} * 1000;
}

}  // namespace scoria
