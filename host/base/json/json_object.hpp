#pragma once

#include <string>
#include <vector>

#include "scoria/value.hpp"

namespace scoria::host {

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

  /// An object of text, from a range of pairs.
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

}  // namespace scoria::host
