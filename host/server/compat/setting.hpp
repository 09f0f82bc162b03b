// The old scheduler's settings. Each is either taken by something in the new configuration, or reported.
#pragma once

#include "base/text.hpp"
#include "k8s/objects/manifests.hpp"

namespace scoria::host::migrate {

/// Where something is written.
class Place {
 public:
  /// The command line, or a built-in default.
  Place() = default;
  Place(const Manifest& file, Value value) : file_(std::make_shared<Manifest>(file)), value_(value) {}

  /// Another value of the same object.
  Place at(Value value) const;

  /// "file:line: ", or nothing. Slow.
  std::string lead() const;

  /// Throws InputError.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  std::shared_ptr<const Manifest> file_;
  Value value_;
};

struct Setting {
  Value value() const { return document.root(); }
  /// Throws an InputError unless it is true or false.
  bool boolean() const;

  std::string key;  ///< Such as "--flag" or "section.key".
  Document document;
  Place place;
  bool taken = false;
};

class SettingList {
 public:
  void add(std::string key, Value value, Place place);
  /// Each member that is not null, with `prefix` before its key.
  void add_members(Value object, const Place& place, std::string_view prefix = "");

  /// The last with this key, or null.
  const Setting* find(std::string_view key) const;
  /// The same, and marks all with this key as taken.
  const Setting* take(std::string_view key);
  std::vector<const Setting*> take_all(std::string_view key);

  auto begin() const { return settings_.begin(); }
  auto end() const { return settings_.end(); }

 private:
  std::vector<Setting> settings_;
};

Document text_document(std::string_view words);
Document number_document(std::string_view spelling);

/// Users' text for a message: in quotes, and not too long.
std::string excerpt_of(std::string_view words);

/// With ", " between them.

}  // namespace scoria::host::migrate
