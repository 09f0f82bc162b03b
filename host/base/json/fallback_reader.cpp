#include "base/json/fallback_reader.hpp"

#include <array>
#include <charconv>
#include <limits>
#include <utility>

#include "scoria/text.hpp"

namespace scoria::host {
namespace {

void append_utf8(std::string& out, uint32_t code) {
  constexpr std::array<uint32_t, 3> least_with_more_bytes = {0x80, 0x800, 0x10000};
  constexpr std::array<uint32_t, 4> lead_bits = {0, 0xC0, 0xE0, 0xF0};
  auto rest = static_cast<size_t>(std::ranges::upper_bound(least_with_more_bytes, code) -
                                  least_with_more_bytes.begin());
  out += static_cast<char>(lead_bits.at(rest) | code >> 6 * rest);
  while (rest-- > 0) out += static_cast<char>(0x80 | (code >> 6 * rest & 0x3F));
}

/// It does not recurse, so no nesting can exhaust the stack. Each read_ function is false for bad syntax.
class SlowJsonParser {
 public:
  explicit SlowJsonParser(std::string_view json) : rest_(json) {}

  std::optional<Document> parse() {
    do {
      if (!read_next()) return std::nullopt;
    } while (!open_.empty());
    skip_space();
    return rest_.empty() ? std::optional(builder_.finish()) : std::nullopt;
  }

 private:
  static constexpr size_t most_levels = 1000;

  struct Container {
    char closer;
    bool is_metadata = false;
    bool has_children = false;
  };

  /// A value that is checked but not built piece by piece.
  struct Unbuilt {
    size_t depth;
    const char* start;
    bool kept;
  };

  /// One scalar, or the start or the end of one container.
  bool read_next() {
    skip_space();
    if (open_.empty()) return read_value(false);
    Container& parent = open_.back();
    if (take({&parent.closer, 1})) return close();
    if (std::exchange(parent.has_children, true) && !take(",")) return false;
    skip_space();
    if (parent.closer == ']') return read_value(false);

    if (!read_string()) return false;
    skip_space();
    if (!take(":")) return false;
    skip_space();
    if (!unbuilt_ && parent.is_metadata && string_ == "managedFields")
      unbuilt_ = Unbuilt{open_.size(), rest_.data(), false};
    if (!unbuilt_) add_key_of_any_size(string_, builder_);
    return read_value(string_ == "metadata");
  }

  bool read_value(bool is_metadata) {
    const char* start = rest_.data();
    if (take("{") || take("[")) {
      const bool is_object = *start == '{';
      if (!unbuilt_ && open_.size() == most_levels) unbuilt_ = Unbuilt{open_.size(), start, true};
      if (!unbuilt_ && is_object) builder_.begin_object();
      if (!unbuilt_ && !is_object) builder_.begin_array();
      open_.push_back({is_object ? '}' : ']', is_metadata});
      return true;
    }
    if (rest_.starts_with('"')) return read_string() && add_scalar(SCORIA_STRING, string_);
    if (take("null")) return add_scalar(SCORIA_NULL, "");
    if (take("true") || take("false")) return add_scalar(SCORIA_BOOLEAN, {start, rest_.data()});
    return read_number() && add_scalar(SCORIA_NUMBER, {start, rest_.data()});
  }

  bool add_scalar(uint16_t kind, std::string_view spelling) {
    if (!unbuilt_) builder_.scalar(kind, spelling);
    return end_value();
  }

  bool close() {
    open_.pop_back();
    if (!unbuilt_) builder_.end();
    return end_value();
  }

  bool end_value() {
    if (!unbuilt_ || unbuilt_->depth != open_.size()) return true;
    if (unbuilt_->kept) builder_.scalar(SCORIA_NUMBER, {unbuilt_->start, rest_.data()});
    unbuilt_.reset();
    return true;
  }

  bool read_number() {
    take("-");
    if (!take("0") && !take_digits()) return false;
    if (take(".") && !take_digits()) return false;
    if (!take("e") && !take("E")) return true;
    if (!take("+")) take("-");
    return take_digits();
  }

  /// Into string_. Bytes that are not UTF-8 stay, and are replaced when they are written out.
  bool read_string() {
    string_.clear();
    if (!take("\"")) return false;
    while (!take("\"")) {
      if (take("\\")) {
        if (!read_escape()) return false;
      } else {
        if (rest_.empty() || static_cast<unsigned char>(rest_.front()) < ' ') return false;
        string_ += rest_.front();
        rest_.remove_prefix(1);
      }
    }
    return true;
  }

  bool read_escape() {
    constexpr std::string_view letters = R"("\/bfnrt)";
    constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
    for (size_t i = 0; i < letters.size(); ++i) {
      if (!take(letters.substr(i, 1))) continue;
      string_ += meanings[i];
      return true;
    }
    constexpr uint32_t first_high = 0xD800;
    constexpr uint32_t first_low = 0xDC00;
    constexpr uint32_t halves = 0x400;
    std::optional<uint32_t> code = take_code_unit("u");
    if (!code) return false;
    if (*code - first_high < 2 * halves) {
      const std::string_view before = rest_;
      const uint32_t low = take_code_unit("\\u").value_or(0);
      const bool paired = *code < first_low && low - first_low < halves;
      code = paired ? 0x10000 + (*code - first_high) * halves + (low - first_low) : 0xFFFD;
      if (!paired) rest_ = before;
    }
    append_utf8(string_, *code);
    return true;
  }

  std::optional<uint32_t> take_code_unit(std::string_view opening) {
    constexpr size_t digits = 4;
    if (!take(opening) || rest_.size() < digits) return std::nullopt;
    uint32_t unit = 0;
    const char* end = rest_.data() + digits;
    if (std::from_chars(rest_.data(), end, unit, 16).ptr != end) return std::nullopt;
    rest_.remove_prefix(digits);
    return unit;
  }

  bool take(std::string_view expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  bool take_any_of(std::string_view characters) {
    const size_t count = std::min(rest_.find_first_not_of(characters), rest_.size());
    rest_.remove_prefix(count);
    return count > 0;
  }
  bool take_digits() { return take_any_of("0123456789"); }
  void skip_space() { take_any_of(" \t\r\n"); }

  std::string_view rest_;
  std::string string_;
  std::vector<Container> open_;
  std::optional<Unbuilt> unbuilt_;
  DocumentBuilder builder_;
};

}  // namespace

std::optional<Document> parse_json_slowly(std::string_view json) {
  return SlowJsonParser(json).parse();
}

DocumentBuilder& add_key_of_any_size(std::string_view key, DocumentBuilder& builder) {
  if (key.size() <= std::numeric_limits<uint16_t>::max()) return builder.key(key);
  constexpr size_t kept_bytes = 256;
  return builder.key(concat(key.substr(0, kept_bytes), "...", std::hash<std::string_view>()(key)));
}

}  // namespace scoria::host
