#include <simdjson.h>

#include "objects/file_formats.hpp"
#include "objects/json.hpp"

namespace scoria::host {
namespace {

static_assert(json_padding >= simdjson::SIMDJSON_PADDING);

size_t skip_any(std::string_view json, size_t at, std::string_view characters = " \t\r\n") {
  return std::min(json.find_first_not_of(characters, at), json.size());
}

size_t end_of_string(std::string_view json, size_t at) {
  for (++at; at < json.size() && json[at] != '"'; ++at) {
    if (json[at] == '\\') ++at;
  }
  return std::min(at + 1, json.size());
}

/// It only counts brackets, and leaves all checks to the parser.
size_t end_of_value(std::string_view json, size_t at) {
  if (json[at] == '"') return end_of_string(json, at);
  if (json[at] != '{' && json[at] != '[') return std::min(json.find_first_of(",]}", at), json.size());
  size_t depth = 0;
  do {
    const char next = json[at];
    if (next == '{' || next == '[') ++depth;
    if (next == '}' || next == ']') --depth;
    at = next == '"' ? end_of_string(json, at) : at + 1;
  } while (depth > 0 && at < json.size());
  return at;
}

struct Child {
  size_t start;  ///< Of its key, if it has one.
  size_t value;
};

std::optional<Child> find_child(std::string_view json, size_t container, const FieldPath::value_type& step) {
  constexpr std::string_view separators = " \t\r\n,:";
  const bool keyed = json[container] == '{';
  if (!keyed && json[container] != '[') return std::nullopt;
  std::optional<Child> found;
  size_t at = skip_any(json, container + 1);
  for (size_t i = 0; json[at] != '}' && json[at] != ']'; ++i) {
    Child child{at, at};
    bool wanted = step == FieldPath::value_type(i);
    if (keyed) {
      const size_t key_end = end_of_string(json, at);
      const auto key = parse_json(json.substr(at, key_end - at));
      wanted = key && step == FieldPath::value_type(key->root().text());
      child.value = skip_any(json, key_end, separators);
    }
    if (wanted) found = child;
    at = skip_any(json, end_of_value(json, child.value), separators);
  }
  return found;
}

}  // namespace

std::optional<std::vector<FileValue>> read_json_values(const std::string& json) {
  const bool needs_copy = json.capacity() - json.size() < json_padding;
  simdjson::dom::parser parser;
  DocumentBuilder builder;
  std::vector<FileValue> values;
  for (size_t at = skip_any(json, 0); at < json.size();) {
    if (json[at] != '{') return std::nullopt;
    const size_t end = end_of_value(json, at);
    simdjson::dom::element root;
    if (parser.parse(&json[at], end - at, needs_copy).get(root) != simdjson::SUCCESS) return std::nullopt;
    try {
      values.push_back({to_document(root, builder), at});
    } catch (const std::length_error& error) {
      throw SyntaxError(line_at(json, at), error.what());
    }
    at = skip_any(json, end);
  }
  return values;
}

size_t json_line(std::string_view json, size_t position, const FieldPath& path) {
  Child deepest{position, position};
  for (const auto& step : path) {
    const auto child = find_child(json, deepest.value, step);
    if (!child) break;
    deepest = *child;
  }
  return line_at(json, deepest.start);
}

}  // namespace scoria::host
