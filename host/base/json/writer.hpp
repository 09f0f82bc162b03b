// Writes JSON. The result is valid whatever the input: a byte that is not UTF-8 becomes U+FFFD.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "scoria/value.hpp"

namespace scoria::host {

/// These two put the text in quotes.
void append_json_string(std::string& json, std::string_view words);
std::string json_string(std::string_view words);

void append_json(std::string& json, Value value);
std::string to_json(Value value);

/// Writes a JSON object. Keys and text are escaped. Give each key once.
class JsonObject {
 public:
  JsonObject() = default;
  /// The members of `base` are kept unless they are given or omitted. It must outlive this.
  explicit JsonObject(Value base) : base_(base) {}

  JsonObject& text(std::string_view key, std::string_view value);
  JsonObject& number(std::string_view key, int64_t value) { return raw(key, std::to_string(value)); }
  JsonObject& object(std::string_view key, const JsonObject& value) { return raw(key, value.json()); }
  JsonObject& raw(std::string_view key, std::string_view json);
  JsonObject& omit(std::string_view key);

  /// Makes an object of strings from a range of pairs.
  template <typename Pairs>
  static JsonObject of(const Pairs& pairs) {
    JsonObject object;
    for (const auto& [key, value] : pairs) object.text(key, value);
    return object;
  }

  std::string json() const;

 private:
  Value base_;
  std::vector<std::string> replaced_;
  std::string json_ = "{";
};

/// Makes text safe for a terminal: control characters are spelled as escapes, and all else stays.
std::string printable(std::string_view words);

}  // namespace scoria::host
