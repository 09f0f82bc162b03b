#include "cel_values.hpp"

namespace scoria::cel {
namespace {

using Nanos = ExactQuantity::Nanos;

/// Far beyond any 64-bit amount, and far enough from the end of the range for sums and one more digit.
constexpr Nanos most_nanos = Nanos{1} << 120;
constexpr std::string_view decimal_digits = "0123456789";

struct Scale {
  int64_t tens = 0;
  int twos = 0;
};

std::optional<Scale> scale_of(std::string_view suffix) {
  if (suffix.empty()) return Scale{};
  const size_t decimal = std::string_view("num kMGTPE").find(suffix.front());
  const size_t binary = std::string_view("KMGTPE").find(suffix.front());
  if (suffix.size() == 1 && suffix != " " && decimal != std::string_view::npos)
    return Scale{.tens = 3 * (static_cast<int64_t>(decimal) - 3)};
  if (suffix.substr(1) == "i" && binary != std::string_view::npos)
    return Scale{.twos = 10 * (static_cast<int>(binary) + 1)};
  const std::optional<int32_t> exponent = parse_integer<int32_t>(suffix.substr(1));
  if (exponent && (suffix.front() == 'e' || suffix.front() == 'E')) return Scale{.tens = *exponent};
  return std::nullopt;
}

/// Rounds up, as Kubernetes does.
std::optional<Nanos> scaled(Nanos value, Scale scale) {
  if (value > most_nanos >> scale.twos) return std::nullopt;
  value <<= scale.twos;
  for (; scale.tens > 0 && value > 0 && value <= most_nanos; --scale.tens) value *= 10;
  for (; scale.tens < 0 && value > 1; ++scale.tens) value = (value + 9) / 10;
  return value;
}

bool is_number(std::string_view part) {
  return !part.empty() && part.find_first_not_of(decimal_digits) == std::string_view::npos;
}

bool has_leading_zero(std::string_view part) {
  return is_number(part) && part.size() > 1 && part.front() == '0';
}

bool is_identifier(std::string_view part) {
  return !part.empty() &&
         std::ranges::all_of(part, [](unsigned char next) { return std::isalnum(next) != 0 || next == '-'; });
}

/// Removes the mark and what follows it from `whole`, and returns the latter.
std::optional<std::string_view> cut_at(std::string_view& whole, char mark) {
  const size_t at = whole.find(mark);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view tail = whole.substr(at + 1);
  whole = whole.substr(0, at);
  return tail;
}

}  // namespace

std::optional<ExactQuantity> ExactQuantity::of(Nanos nanos) {
  if (nanos > most_nanos || nanos < -most_nanos) return std::nullopt;
  return ExactQuantity{nanos};
}

std::optional<ExactQuantity> ExactQuantity::parse(std::string_view spelling) {
  const bool negative = spelling.starts_with('-');
  if (negative || spelling.starts_with('+')) spelling.remove_prefix(1);
  std::string_view whole = spelling.substr(0, spelling.find_first_not_of(".0123456789"));
  std::optional<Scale> scale = scale_of(spelling.substr(whole.size()));
  const std::string_view fraction = cut_at(whole, '.').value_or("");
  const std::string digits = concat(whole, fraction);
  if (!scale || !is_number(digits)) return std::nullopt;

  Nanos value = 0;
  for (const char digit : digits) {
    if (value > most_nanos) return std::nullopt;
    value = value * 10 + (digit - '0');
  }
  scale->tens += 9 - static_cast<int64_t>(fraction.size());
  const std::optional<Nanos> size = scaled(value, *scale);
  if (!size) return std::nullopt;
  return of(negative ? -*size : *size);
}

std::optional<Version> Version::parse(std::string_view spelling) {
  Version version;
  if (const std::optional<std::string_view> metadata = cut_at(spelling, '+')) {
    if (!std::ranges::all_of(split(*metadata, '.'), is_identifier)) return std::nullopt;
    version.build = *metadata;
  }
  if (const std::optional<std::string_view> early = cut_at(spelling, '-')) {
    for (const std::string_view part : split(*early, '.')) {
      if (!is_identifier(part) || has_leading_zero(part)) return std::nullopt;
      version.prerelease.emplace_back(part);
    }
  }
  for (const std::string_view part : split(spelling, '.')) {
    const std::optional<int64_t> number = parse_integer(part);
    if (!number || has_leading_zero(part)) return std::nullopt;
    version.numbers.push_back(*number);
  }
  if (version.numbers.size() != 3) return std::nullopt;
  return version;
}

std::strong_ordering Version::precedence(const Version& other) const {
  if (numbers != other.numbers) return numbers <=> other.numbers;
  if (prerelease.empty() || other.prerelease.empty()) return prerelease.empty() <=> other.prerelease.empty();
  // Numbers come before words, and shorter numbers before longer ones.
  const auto rank = [](std::string_view part) {
    return std::pair(is_number(part) ? part.size() : std::string_view::npos, part);
  };
  return std::lexicographical_compare_three_way(
      prerelease.begin(), prerelease.end(), other.prerelease.begin(), other.prerelease.end(),
      [&](std::string_view a, std::string_view b) { return rank(a) <=> rank(b); });
}

void Domains::add(std::string_view name, std::string_view driver, Datum value) {
  const std::optional<std::string_view> own_name = cut_at(name, '/');
  names[std::string(own_name ? name : driver)].values.insert_or_assign(std::string(own_name.value_or(name)),
                                                                       std::move(value));
}

const Datum* Domains::find(std::string_view qualified_name) const {
  const std::string_view own_name = cut_at(qualified_name, '/').value_or("");
  const auto domain = names.find(qualified_name);
  if (domain == names.end()) return nullptr;
  const auto entry = domain->second.values.find(own_name);
  return entry == domain->second.values.end() ? nullptr : &entry->second;
}

}  // namespace scoria::cel
