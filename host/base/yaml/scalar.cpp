#include "base/yaml/scalar.hpp"

#include "base/json/reader.hpp"

namespace scoria::host {
namespace {

bool among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

int take_base(std::string_view& digits) {
  if (digits.size() < 2 || digits.front() != '0') return 10;
  const size_t prefix = std::string_view("xXoObB").find(digits[1]);
  if (prefix == std::string_view::npos) return 8;
  digits.remove_prefix(2);
  return std::array{16, 8, 2}[prefix / 2];
}

template <typename Number, typename Form>
std::optional<Number> parse_whole_text(std::string_view digits, Form form) {
  Number number{};
  const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), number, form);
  return error == std::errc{} && stop == digits.end() ? std::optional(number) : std::nullopt;
}

/// Replaces the text with its spelling in JSON, if it is a number.
bool respell_number(std::string& number) {
  std::erase(number, '_');
  std::string_view digits = number;
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  if (digits.find_first_of("0123456789.") != 0) return false;

  std::string_view integer_digits = digits;
  const int base = take_base(integer_digits);
  if (const auto integer = parse_whole_text<uint64_t>(integer_digits, base)) {
    number = concat(negative && *integer != 0 ? "-" : "", *integer);
    return true;
  }
  const auto real = parse_whole_text<double>(digits, std::chars_format::general);
  if (real) number = spell_number(negative ? -*real : *real);
  return real.has_value();
}

}  // namespace

Scalar resolve_plain_scalar(std::string_view plain, std::string& buffer) {
  constexpr size_t longest_word = 5;
  if (plain.size() <= longest_word) {
    if (among(plain, {"", "~", "null", "Null", "NULL"})) return {SCORIA_NULL, ""};
    if (among(plain, {"true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON"})) {
      return {SCORIA_BOOLEAN, "true"};
    }
    if (among(plain, {"false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF"})) {
      return {SCORIA_BOOLEAN, "false"};
    }
  }
  if (std::string_view("0123456789+-.").find(plain.front()) != std::string_view::npos) {
    buffer = plain;
    if (respell_number(buffer)) return {SCORIA_NUMBER, buffer};
  }
  return {SCORIA_STRING, plain};
}

}  // namespace scoria::host
