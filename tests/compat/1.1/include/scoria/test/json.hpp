// Parses JSON into the values that plugins read. It is for tests, since a plugin has Host::parse_json.
#pragma once

#include <forward_list>
#include <stdexcept>

#include "scoria/value.hpp"

namespace scoria::test {

/// The values that it returns last as long as it does.
class JsonStore {
 public:
  /// Throws std::invalid_argument, which says where the text is malformed.
  Value parse(std::string_view json) {
    whole_ = rest_ = json;
    const scoria_value root = value();
    if (skip_blanks(); !rest_.empty()) fail("the end");
    return lists_.emplace_front(1, root).data();
  }

  /// Returns an object of these values, each under its own key.
  Value object(std::vector<scoria_value> members) {
    return lists_.emplace_front(1, list(SCORIA_OBJECT, std::move(members))).data();
  }

 private:
  [[noreturn]] void fail(std::string_view wanted) const {
    throw std::invalid_argument(
        concat("expected ", wanted, " at byte ", whole_.size() - rest_.size(), " of ", whole_));
  }

  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool take(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  scoria_value scalar(uint16_t kind, std::string spelling) {
    const std::string& kept = texts_.emplace_front(std::move(spelling));
    return {nullptr, kept.data(), static_cast<uint32_t>(kept.size()), 0, kind};
  }

  scoria_value list(uint16_t kind, std::vector<scoria_value> items) {
    const std::vector<scoria_value>& kept = lists_.emplace_front(std::move(items));
    return {nullptr, kept.data(), static_cast<uint32_t>(kept.size()), 0, kind};
  }

  scoria_value value() {
    if (take("{")) return items(SCORIA_OBJECT, "}");
    if (take("[")) return items(SCORIA_ARRAY, "]");
    if (take("\"")) return scalar(SCORIA_STRING, string());
    if (take("true")) return scalar(SCORIA_BOOLEAN, "true");
    if (take("false")) return scalar(SCORIA_BOOLEAN, "false");
    if (take("null")) return {};
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789+-.eE"));
    const scoria_value number = scalar(SCORIA_NUMBER, std::string(digits));
    if (!Value(&number).number()) fail("a value");
    rest_.remove_prefix(digits.size());
    return number;
  }

  scoria_value items(uint16_t kind, std::string_view closer) {
    std::vector<scoria_value> found;
    while (!take(closer)) {
      if (!found.empty() && !take(",")) fail(concat("a comma or ", closer));
      found.push_back(kind == SCORIA_OBJECT ? member() : value());
    }
    return list(kind, std::move(found));
  }

  scoria_value member() {
    if (!take("\"")) fail("a key");
    const std::string& key = texts_.emplace_front(string());
    if (!take(":")) fail("a colon");
    scoria_value found = value();
    found.key = key.data();
    found.key_size = static_cast<uint16_t>(key.size());
    return found;
  }

  char next() {
    if (rest_.empty() || static_cast<unsigned char>(rest_.front()) < ' ') fail("a closing quote");
    const char first = rest_.front();
    rest_.remove_prefix(1);
    return first;
  }

  /// The opening quote has been taken.
  std::string string() {
    std::string words;
    for (char each = next(); each != '"'; each = next())
      words += each == '\\' ? escape() : std::string(1, each);
    return words;
  }

  std::string escape() {
    const char letter = next();
    const size_t known = std::string_view("\"\\/bfnrt").find(letter);
    if (known != std::string_view::npos) return {std::string_view("\"\\/\b\f\n\r\t")[known]};
    if (letter != 'u') fail("an escape");
    const uint32_t first = code_unit();
    if (first < 0xD800 || first > 0xDFFF) return utf8(first);
    if (next() != '\\' || next() != 'u') fail("the second half of a character");
    return utf8(0x10000 + ((first & 0x3FF) << 10) + (code_unit() & 0x3FF));
  }

  uint32_t code_unit() {
    const std::string digits{next(), next(), next(), next()};
    uint32_t code = 0;
    if (std::from_chars(digits.data(), digits.data() + 4, code, 16).ptr != digits.data() + 4)
      fail("four hexadecimal digits");
    return code;
  }

  static std::string utf8(uint32_t code) {
    if (code < 0x80) return {static_cast<char>(code)};
    const int trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    std::string bytes{static_cast<char>((0xFF80 >> trailing) | (code >> (6 * trailing)))};
    for (int i = trailing - 1; i >= 0; --i) bytes += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
    return bytes;
  }

  std::string_view whole_;
  std::string_view rest_;
  std::forward_list<std::string> texts_;
  std::forward_list<std::vector<scoria_value>> lists_;
};

}  // namespace scoria::test
