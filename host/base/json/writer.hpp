// Writes JSON. The result is valid whatever the input: a byte that is not UTF-8 becomes U+FFFD.
#pragma once

#include <functional>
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

/// Lays valid JSON out for people, a member a line.
std::string indented(std::string_view json);

/// Makes an array of the JSON that `write` returns for each item.
template <typename Items, typename Write = std::identity>
std::string json_array(const Items& items, Write write = {}) {
  std::string json = "[";
  for (const auto& item : items) json.append(json.size() > 1 ? "," : "").append(write(item));
  return json + "]";
}

/// Writes a JSON object. Keys and text are escaped. Give each key once.
class JsonObject {
 public:
  JsonObject() = default;
  /// The members of `base` are kept unless they are given or omitted. It must outlive this.
  explicit JsonObject(Value base) : base_(base) {}

  JsonObject& text(std::string_view key, std::string_view value);
  JsonObject& number(std::string_view key, int64_t value) { return raw(key, std::to_string(value)); }
  JsonObject& flag(std::string_view key, bool value) { return raw(key, value ? "true" : "false"); }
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
