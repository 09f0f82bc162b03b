// Holds the old scheduler's settings. Each is either taken by something in the new configuration, or
// reported.
#pragma once

#include "base/text.hpp"
#include "k8s/objects/manifests.hpp"

namespace scoria::host::migrate {

/// Says where something is written.
class Place {
 public:
  /// This place stands for the command line, or a built-in default.
  Place() = default;
  Place(const Manifest& file, Value value) : file_(std::make_shared<Manifest>(file)), value_(value) {}

  /// Returns the place of another value of the same object.
  Place at(Value value) const;

  /// Returns "file:line: ", or nothing. It is slow, since it reads the file again.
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

  std::string key;  ///< A key looks like "--flag" or "section.key".
  Document document;
  Place place;
  bool taken = false;
};

class SettingList {
 public:
  void add(std::string key, Value value, Place place);
  /// Adds each member that is not null, with `prefix` before its key.
  void add_members(Value object, const Place& place, std::string_view prefix = "");

  /// Returns the last setting with this key, or null.
  const Setting* find(std::string_view key) const;
  /// Marks all settings with this key as taken, and returns the last or null.
  const Setting* take(std::string_view key);
  std::vector<const Setting*> take_all(std::string_view key);

  auto begin() const { return settings_.begin(); }
  auto end() const { return settings_.end(); }

 private:
  std::vector<Setting> settings_;
};

Document text_document(std::string_view words);
Document number_document(std::string_view spelling);

/// Quotes and shortens users' text for a message.
std::string excerpt_of(std::string_view words);

}  // namespace scoria::host::migrate
