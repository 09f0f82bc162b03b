#include "core/model/quantity_text.hpp"

#include "core/model/tally.hpp"
#include "scoria/text.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view large_prefixes = "kMGTPE";
constexpr std::string_view binary_prefixes = "KMGTPE";
constexpr std::string_view small_prefixes = "mun";

/// Its value is digits x 10^decimal_exponent x 2^binary_exponent.
struct Number {
  Wide digits = 0;
  int64_t decimal_exponent = 0;
  int binary_exponent = 0;
  bool inexact = false;  ///< Digits that did not fit were not all zero.
};

bool read_digits(std::string_view& rest, Number& number) {
  // Enough for any 64-bit value, and small enough to shift by an Ei.
  constexpr Wide most = Wide{std::numeric_limits<int64_t>::max()};
  bool any = false;
  bool fraction = false;
  for (; !rest.empty(); rest.remove_prefix(1)) {
    const char next = rest.front();
    if (next == '.' && !fraction) {
      fraction = true;
      continue;
    }
    if (next < '0' || next > '9') break;
    any = true;
    if (number.digits <= most) {
      number.digits = number.digits * 10 + (next - '0');
      number.decimal_exponent -= fraction ? 1 : 0;
    } else {
      number.decimal_exponent += fraction ? 0 : 1;
      number.inexact |= next != '0';
    }
  }
  return any;
}

bool read_suffix(std::string_view suffix, Number& number) {
  if (suffix.empty()) return true;
  const auto step = [&](std::string_view prefixes) {
    return static_cast<int>(prefixes.find(suffix.front()) + 1);
  };
  if (suffix.size() == 1) {
    const int thousands = step(large_prefixes) - step(small_prefixes);
    number.decimal_exponent += int64_t{3} * thousands;
    return thousands != 0;
  }
  if (suffix.substr(1) == "i") {
    number.binary_exponent = 10 * step(binary_prefixes);
    return number.binary_exponent != 0;
  }
  const std::optional<int32_t> exponent = parse_integer<int32_t>(suffix.substr(1));
  number.decimal_exponent += exponent.value_or(0);
  return exponent && (suffix.front() == 'e' || suffix.front() == 'E');
}

int64_t round_up(Number number) {
  constexpr Wide most = std::numeric_limits<int64_t>::max();
  Wide value = number.digits << number.binary_exponent;
  for (; number.decimal_exponent < 0 && value > 0; ++number.decimal_exponent) {
    number.inexact |= value % 10 != 0;
    value /= 10;
  }
  for (; number.decimal_exponent > 0 && value > 0 && value < most; --number.decimal_exponent) value *= 10;
  return static_cast<int64_t>(std::min(value + (number.inexact ? 1 : 0), most));
}

}  // namespace

std::optional<Quantity> parse_quantity(Unit unit, std::string_view spelling) {
  const bool negative = spelling.starts_with('-');
  if (negative || spelling.starts_with('+')) spelling.remove_prefix(1);
  Number number;
  if (!read_digits(spelling, number) || !read_suffix(spelling, number)) return std::nullopt;
  if (unit == Unit::Millicores) number.decimal_exponent += 3;
  return Quantity(round_up(number)) * (negative ? -1 : 1);
}

std::string format_quantity(Unit unit, Quantity quantity) {
  const int64_t units = quantity.units();
  if (unit == Unit::Millicores) return units % 1000 == 0 ? concat(units / 1000) : concat(units, "m");
  std::string shortest = concat(units);
  if (unit == Unit::Count || units == 0) return shortest;
  const auto try_base = [&](int64_t base, std::string_view prefixes, std::string_view ending) {
    int64_t rest = units;
    size_t steps = 0;
    for (; rest % base == 0 && steps < prefixes.size(); ++steps) rest /= base;
    if (steps == 0) return;
    std::string spelling = concat(rest, prefixes[steps - 1], ending);
    if (spelling.size() <= shortest.size()) shortest = std::move(spelling);
  };
  try_base(1000, large_prefixes, "");
  try_base(1024, binary_prefixes, "i");
  return shortest;
}

}  // namespace scoria::host
