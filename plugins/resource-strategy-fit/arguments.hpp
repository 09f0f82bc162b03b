// Reads the nested tables of the arguments, which have Volcano's keys so that an import can copy them.
#pragma once

#include "scoria/hooks.hpp"

namespace scoria::strategy {

constexpr int64_t most_weight = 1000;

/// One table within the argument `name`. Every mistake is a BadArgument.
class Table {
 public:
  Table(std::string_view name, std::string path, Value value)
      : name_(name), path_(std::move(path)), value_(value) {
    if (value && !value.is_object()) throw BadArgument(name_, concat(path_, " must be a table"));
  }

  Table table(std::string_view key) const { return {name_, path_to(key), value_[key]}; }
  Value operator[](std::string_view key) const { return value_[key]; }

  [[noreturn]] void fail(std::string_view key, std::string_view problem) const {
    throw BadArgument(name_, concat(path_to(key), " ", problem));
  }

  /// A mistyped key would otherwise leave a default in force unnoticed.
  void allow_only(const std::vector<std::string>& keys) const {
    for (const Value member : value_) {
      if (std::ranges::count(keys, member.key()) > 0) continue;
      std::string known;
      for (const std::string& key : keys) known += concat(known.empty() ? "; the keys are " : ", ", key);
      fail(member.key(), concat("is unknown", known));
    }
  }

  double number(std::string_view key, double absent, int64_t most) const {
    if (!value_[key]) return absent;
    const double given = value_[key].number().value_or(-1);
    if (given < 0 || given > static_cast<double>(most))
      fail(key, concat("must be a number from 0 to ", most));
    return given;
  }

  bool enabled() const {
    if (value_["enable"] && !value_["enable"].boolean()) fail("enable", "must be true or false");
    return value_["enable"].boolean() == true;
  }

  /// They are a list, or a string with commas.
  std::vector<std::string> resource_names() const {
    const Value given = value_["resources"];
    std::vector<std::string_view> pieces = split(given.text(), ',');
    for (const Value item : given) {
      if (!given.is_array() || item.kind() != SCORIA_STRING) fail("resources", "must be a list of names");
      pieces.push_back(item.text());
    }
    std::vector<std::string> names;
    for (const std::string_view piece : pieces) {
      const std::string_view name = trim(piece);
      if (!name.empty() && std::ranges::count(names, name) == 0) names.emplace_back(name);
    }
    if (names.empty()) fail("resources", "must name at least one resource");
    return names;
  }

 private:
  std::string path_to(std::string_view key) const { return concat(path_, path_.empty() ? "" : ".", key); }

  std::string_view name_;
  std::string path_;
  Value value_;
};

}  // namespace scoria::strategy
