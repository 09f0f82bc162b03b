// Durations as Go programs spell them in annotations and arguments.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "scoria/text.hpp"

namespace scoria {

/// In milliseconds. Reads "0", or numbers with the units h, m, s and ms, such as "1h30m" or "1.5s". Nothing
/// for any other text, or for more than a year.
inline std::optional<int64_t> parse_duration(std::string_view spelling) {
  constexpr double hour = 3'600'000;
  constexpr double year = 365 * 24 * hour;
  // "ms" comes before "m", which is its prefix.
  constexpr auto units = std::to_array<std::pair<std::string_view, double>>(
      {{"ms", 1}, {"s", 1'000}, {"m", 60'000}, {"h", hour}});

  if (spelling == "0") return 0;
  double total = 0;
  do {
    // libc++ lacks from_chars for a double. The host keeps the C locale.
    const std::string digits(spelling.substr(0, spelling.find_first_not_of("0123456789.")));
    char* stop = nullptr;
    const double count = std::strtod(digits.c_str(), &stop);
    if (digits.empty() || *stop != '\0') return std::nullopt;
    spelling.remove_prefix(digits.size());

    const auto* unit = std::ranges::find_if(
        units, [spelling](const auto& known) { return spelling.starts_with(known.first); });
    if (unit == units.end()) return std::nullopt;
    spelling.remove_prefix(unit->first.size());
    total += count * unit->second;
  } while (!spelling.empty());
  if (total > year) return std::nullopt;
  return std::llround(total);
}

}  // namespace scoria
