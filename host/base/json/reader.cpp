#include "base/json/reader.hpp"

#include <simdjson.h>

#include <cmath>

#include "base/json/fallback_reader.hpp"

namespace scoria::host {
namespace {

template <typename Integer>
void add_integer(Integer number, DocumentBuilder& builder) {
  std::array<char, 24> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), number).ptr;
  builder.scalar(SCORIA_NUMBER, {digits.data(), end});
}

void add(simdjson::dom::element element, DocumentBuilder& builder, bool is_metadata = false) {
  using Type = simdjson::dom::element_type;
  switch (element.type()) {
    case Type::OBJECT: {
      const simdjson::dom::object members = element.get_object().value_unsafe();
      builder.begin_object();
      for (const auto [key, value] : members) {
        if (!is_metadata || key != "managedFields")
          add(value, add_key_of_any_size(key, builder), key == "metadata");
      }
      builder.end();
      break;
    }
    case Type::ARRAY: {
      const simdjson::dom::array items = element.get_array().value_unsafe();
      builder.begin_array();
      for (const simdjson::dom::element item : items) add(item, builder);
      builder.end();
      break;
    }
    case Type::STRING:
      builder.string(element.get_string().value_unsafe());
      break;
    case Type::INT64:
      add_integer(element.get_int64().value_unsafe(), builder);
      break;
    case Type::UINT64:
      add_integer(element.get_uint64().value_unsafe(), builder);
      break;
    case Type::DOUBLE:
      builder.scalar(SCORIA_NUMBER, spell_number(element.get_double().value_unsafe()));
      break;
    case Type::BOOL:
      builder.scalar(SCORIA_BOOLEAN, element.get_bool().value_unsafe() ? "true" : "false");
      break;
    case Type::NULL_VALUE:
      builder.scalar(SCORIA_NULL, "");
      break;
  }
}

}  // namespace

Document to_document(const simdjson::dom::element& element, DocumentBuilder& builder) {
  builder.reset();
  add(element, builder);
  return builder.finish();
}

std::optional<Document> parse_json(std::string_view json) {
  thread_local simdjson::dom::parser parser;
  thread_local DocumentBuilder builder;
  simdjson::dom::element root;
  if (json.empty()) return std::nullopt;
  try {
    if (parser.parse(json.data(), json.size()).get(root) != simdjson::SUCCESS) return parse_json_slowly(json);
    return to_document(root, builder);
  } catch (const std::length_error&) {
    return std::nullopt;
  }
}

std::string spell_number(double number) {
  const double size = std::abs(number);
  const bool fixed = size == 0 || (size >= 1e-6 && size < 1e21);
  std::array<char, 40> digits{};
  const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, format).ptr};
}

}  // namespace scoria::host
