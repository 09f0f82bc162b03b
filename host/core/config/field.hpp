// Reads typed values from TOML, with errors that name the file, the line and the key.
#pragma once

#include <filesystem>
#include <functional>

#include <toml++/toml.h>

#include "core/model/change.hpp"

namespace scoria::host {

/// Holds a TOML value with its name and place. Reading it as a wrong type throws an InputError with both.
class Field {
 public:
  struct Key {
    std::string_view name;
    std::function<void(const Field&)> read;
  };

  Field(const toml::node& node, std::string name) : node_(&node), name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  /// Returns "file:line".
  std::string place() const;
  [[noreturn]] void fail(std::string_view cause) const;

  bool boolean() const;
  int64_t integer(int64_t lowest, int64_t highest) const;
  /// Refuses an empty string.
  const std::string& string() const;
  /// Reads any string, or a number as text.
  std::string spelling() const;
  Millis duration() const;
  /// A relative path starts from the folder of the file that has it.
  std::filesystem::path path() const;
  std::vector<Field> items() const;
  std::vector<std::string> distinct_strings() const;
  /// Reads the entries that are written as [[name]].
  std::vector<Field> tables() const;
  std::vector<Field> members() const;

  /// Hands each member of a table to the reader of its key, in the readers' order. Refuses any other key.
  void read_keys(std::string_view where, const std::vector<Key>& keys) const;

  /// Adds the value to a JSON document.
  void build(DocumentBuilder& builder) const;

 private:
  [[noreturn]] void fail_type(std::string_view wanted) const;

  const toml::node* node_;
  std::string name_;
};

}  // namespace scoria::host
