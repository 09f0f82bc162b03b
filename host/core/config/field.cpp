#include "core/config/field.hpp"

#include <cmath>
#include <sstream>

#include <fmt/core.h>

#include "base/input_error.hpp"
#include "base/nearest_name.hpp"
#include "scoria/duration.hpp"

namespace scoria::host {
namespace {

std::string describe(const toml::node& node) {
  if (const auto* words = node.as_string()) return concat("the string \"", words->get(), "\"");
  if (const auto* number = node.as_integer()) return concat(number->get());
  if (const auto* number = node.as_floating_point()) return (std::ostringstream() << *number).str();
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  if (node.is_array()) return "a list";
  return node.is_table() ? "a table" : "a date or time";
}

}  // namespace

std::string Field::place() const {
  return concat(*node_->source().path, ":", node_->source().begin.line);
}

void Field::fail(std::string_view cause) const {
  throw InputError(concat(place(), ": ", cause));
}

void Field::fail_type(std::string_view wanted) const {
  fail(concat(name_, " must be ", wanted, ", not ", describe(*node_)));
}

bool Field::boolean() const {
  if (!node_->is_boolean()) fail_type("true or false");
  return node_->as_boolean()->get();
}

int64_t Field::integer(int64_t lowest, int64_t highest) const {
  const auto* number = node_->as_integer();
  if (number == nullptr || number->get() < lowest || number->get() > highest) {
    fail_type(concat("an integer from ", lowest, " to ", highest));
  }
  return number->get();
}

const std::string& Field::string() const {
  if (!node_->is_string()) fail_type("a string");
  const std::string& words = node_->as_string()->get();
  if (words.empty()) fail(concat(name_, " must not be empty"));
  if (words.find('\0') != std::string::npos) fail(concat(name_, " must not contain a zero character"));
  return words;
}

std::string Field::spelling() const {
  if (const auto* words = node_->as_string()) return words->get();
  if (!node_->is_number()) fail_type("a string or a number");
  return describe(*node_);
}

Millis Field::duration() const {
  const std::optional<Millis> millis = parse_duration(node_->value_or(std::string_view()));
  if (!millis) fail_type(R"(a duration of up to a year, such as "90s", "5m" or "1h30m")");
  return *millis;
}

std::filesystem::path Field::path() const {
  return std::filesystem::path(*node_->source().path).parent_path() / string();
}

std::vector<Field> Field::items() const {
  if (!node_->is_array()) fail_type("a list");
  std::vector<Field> fields;
  for (const toml::node& item : *node_->as_array()) fields.emplace_back(item, concat("an item of ", name_));
  return fields;
}

std::vector<std::string> Field::distinct_strings() const {
  std::vector<std::string> strings;
  for (const Field& item : items()) {
    if (std::ranges::find(strings, item.string()) != strings.end())
      item.fail(concat("\"", item.string(), "\" is listed twice in ", name_));
    strings.push_back(item.string());
  }
  return strings;
}

std::vector<Field> Field::tables() const {
  if (!node_->is_array()) fail(concat("write each ", name_, " under [[", name_, "]], with double brackets"));
  return items();
}

std::vector<Field> Field::members() const {
  if (!node_->is_table()) fail_type("a table");
  std::vector<Field> fields;
  for (const auto& [key, member] : *node_->as_table()) fields.emplace_back(member, std::string(key.str()));
  return fields;
}

void Field::read_keys(std::string_view where, const std::vector<Key>& keys) const {
  const std::vector<Field> given = members();
  for (const Field& member : given) {
    if (std::ranges::find(keys, member.name(), &Key::name) != keys.end()) continue;
    // In TOML, a key that follows a [header] belongs to it.
    if (member.name() == "extends") member.fail("extends must come first in the file, before any [header]");
    member.fail(concat("unknown key \"", member.name(), "\" ", where,
                       suggestion_from(member.name(), keys, &Key::name)));
  }
  for (const Key& key : keys) {
    if (const auto member = std::ranges::find(given, key.name, &Field::name); member != given.end()) {
      key.read(*member);
    }
  }
}

void Field::build(DocumentBuilder& builder) const {
  if (node_->is_table()) {
    builder.begin_object();
    for (const Field& member : members()) member.build(builder.key(member.name()));
    builder.end();
  } else if (node_->is_array()) {
    builder.begin_array();
    for (const Field& item : items()) item.build(builder);
    builder.end();
  } else if (const auto* words = node_->as_string()) {
    builder.string(words->get());
  } else if (node_->is_boolean() || node_->is_integer()) {
    builder.scalar(node_->is_boolean() ? SCORIA_BOOLEAN : SCORIA_NUMBER, describe(*node_));
  } else if (const auto* number = node_->as_floating_point(); number && std::isfinite(number->get())) {
    builder.scalar(SCORIA_NUMBER, fmt::format("{}", number->get()));
  } else {
    fail_type("a string, finite number, boolean, list or table");
  }
}

}  // namespace scoria::host
