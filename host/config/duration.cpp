#include "config/duration.hpp"

#include <cmath>

namespace scoria::host {
namespace {

constexpr double hour = 3'600'000;
constexpr double year = 365 * 24 * hour;

/// "ms" comes before "m", which is its prefix.
constexpr auto units =
    std::to_array<std::pair<std::string_view, double>>({{"ms", 1}, {"s", 1'000}, {"m", 60'000}, {"h", hour}});

}  // namespace

std::optional<Millis> parse_duration(std::string_view spelling) {
  if (spelling == "0") return 0;
  double total = 0;
  do {
    double count = 0;
    const char* end = spelling.data() + spelling.size();
    const auto [stop, error] = std::from_chars(spelling.data(), end, count, std::chars_format::fixed);
    if (error != std::errc{} || std::signbit(count) || !std::isfinite(count)) return std::nullopt;
    spelling = {stop, end};

    const auto* unit = std::ranges::find_if(
        units, [spelling](const auto& known) { return spelling.starts_with(known.first); });
    if (unit == units.end()) return std::nullopt;
    spelling.remove_prefix(unit->first.size());
    total += count * unit->second;
  } while (!spelling.empty());
  if (total > year) return std::nullopt;
  return std::llround(total);
}

}  // namespace scoria::host
