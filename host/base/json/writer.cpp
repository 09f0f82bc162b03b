#include "base/json/writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <nlohmann/json.hpp>

namespace scoria::host {
namespace {

struct Character {
  char32_t code = 0;
  size_t size = 0;  ///< The size is 0 if the bytes are not UTF-8.
};

Character first_character(std::string_view words) {
  const auto lead = static_cast<unsigned char>(words.front());
  if (lead < 0x80) return {lead, 1};
  const auto size = static_cast<size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > words.size()) return {};
  char32_t code = lead & (0x7FU >> size);
  for (const char next : words.substr(1, size - 1)) {
    if ((next & 0xC0) != 0x80) return {};
    code = code << 6 | (next & 0x3F);
  }
  constexpr std::array<char32_t, 5> least_by_size = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < least_by_size[size] || code > 0x10FFFF || surrogate) return {};
  return {code, size};
}

/// The characters that reorder or break a line count as control characters too.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string escape_of(char32_t control) {
  if (control == '\n') return "\\n";
  if (control == '\r') return "\\r";
  return control == '\t' ? "\\t" : fmt::format("\\u{:04x}", uint32_t{control});
}

void append_escaped(std::string& out, std::string_view words, bool in_quotes) {
  const auto is_plain = [](char next) { return next >= ' ' && next <= '~' && next != '"' && next != '\\'; };
  while (true) {
    const auto plain = static_cast<size_t>(std::ranges::find_if_not(words, is_plain) - words.begin());
    out += words.substr(0, plain);
    words.remove_prefix(plain);
    if (words.empty()) return;

    const auto [code, size] = first_character(words);
    if (size == 0) {
      out += "\uFFFD";
    } else if (is_control(code)) {
      out += escape_of(code);
    } else {
      if (size == 1 && in_quotes) out += '\\';
      out += words.substr(0, size);
    }
    words.remove_prefix(std::max<size_t>(size, 1));
  }
}

std::string& begin_member(std::string& json, std::string_view key) {
  if (json.size() > 1) json += ',';
  append_json_string(json, key);
  return json += ':';
}

}  // namespace

void append_json_string(std::string& json, std::string_view words) {
  json += '"';
  append_escaped(json, words, true);
  json += '"';
}

std::string json_string(std::string_view words) {
  std::string json;
  append_json_string(json, words);
  return json;
}

void append_json(std::string& json, Value value) {
  if (!value) {
    json += "null";
  } else if (value.kind() == SCORIA_STRING) {
    append_json_string(json, value.text());
  } else if (value.is_scalar()) {
    json += value.text();
  } else {
    json += value.is_object() ? '{' : '[';
    for (const Value child : value) {
      if (child.raw() != value.at(0).raw()) json += ',';
      if (value.is_object()) {
        append_json_string(json, child.key());
        json += ':';
      }
      append_json(json, child);
    }
    json += value.is_object() ? '}' : ']';
  }
}

std::string to_json(Value value) {
  std::string json;
  append_json(json, value);
  return json;
}

std::string indented(std::string_view json) {
  return nlohmann::ordered_json::parse(json).dump(2, ' ', true) + "\n";
}

JsonObject& JsonObject::text(std::string_view key, std::string_view value) {
  append_json_string(begin_member(json_, key), value);
  return omit(key);
}

JsonObject& JsonObject::raw(std::string_view key, std::string_view json) {
  begin_member(json_, key) += json;
  return omit(key);
}

JsonObject& JsonObject::omit(std::string_view key) {
  if (base_) replaced_.emplace_back(key);
  return *this;
}

std::string JsonObject::json() const {
  std::string json = json_;
  for (const Value member : base_.is_object() ? base_ : Value()) {
    if (std::ranges::find(replaced_, member.key()) != replaced_.end()) continue;
    append_json(begin_member(json, member.key()), member);
  }
  json += '}';
  return json;
}

std::string printable(std::string_view words) {
  std::string out;
  append_escaped(out, words, false);
  return out;
}

}  // namespace scoria::host
