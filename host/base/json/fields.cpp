#include "base/json/fields.hpp"

#include "base/json/reader.hpp"
#include "base/text.hpp"

namespace scoria::host {
namespace {

bool find_path(Value field, Value from, FieldPath& path) {
  if (from.raw() == field.raw()) return true;
  for (size_t i = 0; i < from.size(); ++i) {
    using Step = FieldPath::value_type;
    path.push_back(from.is_object() ? Step(from.at(i).key()) : Step(i));
    if (find_path(field, from.at(i), path)) return true;
    path.pop_back();
  }
  return false;
}

std::string shown(Value value) {
  constexpr size_t longest = 60;
  if (value.is_object()) return "an object";
  if (value.is_array()) return "a list";
  if (value.text().size() <= longest) return to_json(value);
  return json_string(abridged(value.text(), longest));
}

template <typename Integer>
std::optional<Integer> as_integer(Value value, std::string_view wanted) {
  if (!value) return std::nullopt;
  const auto number = parse_integer<Integer>(of_kind(value, SCORIA_NUMBER, "a number").text());
  if (!number) refuse(value, wanted);
  return number;
}

}  // namespace

FieldPath path_to(Value field, Value root) {
  FieldPath path;
  find_path(field, root, path);
  return path;
}

Value follow(const FieldPath& path, Value root) {
  for (const auto& step : path) {
    const auto* key = std::get_if<std::string_view>(&step);
    const Value next = key != nullptr ? root[*key] : root.at(std::get<size_t>(step));
    if (next.raw() == nullptr) break;
    root = next;
  }
  return root;
}

std::string describe(const FieldError& error, Value root) {
  std::string place;
  for (const auto& step : path_to(error.at(), root)) {
    if (const auto* key = std::get_if<std::string_view>(&step)) {
      place += concat(place.empty() ? "" : ".", printable(*key));
    } else {
      place += concat("[", std::get<size_t>(step), "]");
    }
  }
  return concat(place, place.empty() ? "" : ": ", error.what());
}

void refuse(Value value, std::string_view wanted) {
  const bool needs_quotes = wanted == "a string" && value.is_scalar();
  throw FieldError(value, concat(shown(value), " is not ", wanted, needs_quotes ? "; put it in quotes" : ""));
}

Value as_object_list(Value value) {
  for (const Value item : as_list(value)) {
    if (!item.is_object()) refuse(item, "an object");
  }
  return value;
}

Value as_string_map(Value value) {
  for (const Value member : as_object(value)) as_string(member);
  return value;
}

bool as_boolean(Value value, bool absent) {
  return value ? of_kind(value, SCORIA_BOOLEAN, "true or false").text() == "true" : absent;
}

std::optional<int64_t> as_int64(Value value) {
  return as_integer<int64_t>(value, "a whole number of 64 bits");
}

std::optional<int32_t> as_int32(Value value) {
  return as_integer<int32_t>(value, "a whole number of 32 bits");
}

std::optional<int32_t> as_count(Value value) {
  const auto count = as_int32(value);
  if (count && *count < 0) refuse(value, "zero or more");
  return count;
}

std::optional<Millis> as_time(Value value) {
  if (!value) return std::nullopt;
  const auto time = parse_time(value.text());
  if (!time) refuse(value, "a time such as 2026-01-31T12:00:00Z");
  return time;
}

std::string_view as_one_of(Value value, std::initializer_list<std::string_view> words) {
  const std::string_view word = as_string(value);
  if (word.empty() || std::ranges::find(words, word) != words.end()) return word;
  refuse(value, "one of " + listed(words));
}

std::string_view required_string(Value object, std::string_view key) {
  const std::string_view words = as_string(object[key]);
  if (words.empty()) throw FieldError(object, concat(key, " is missing"));
  return words;
}

}  // namespace scoria::host
