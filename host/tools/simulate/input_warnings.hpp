// Warns of the parts of a simulation's input that would otherwise be ignored in silence.
#pragma once

#include "base/name_map.hpp"
#include "k8s/objects/manifests.hpp"

namespace scoria::host {

/// Gathers warnings, and logs one for each topic, since finding a line means reading the file again.
class InputWarnings {
 public:
  /// The manifest must outlive this.
  void add(const std::string& topic, const Manifest& manifest, const FieldError& warning);
  void log() const;

 private:
  struct Topic {
    const Manifest* manifest;
    FieldError first;
    size_t others = 0;
  };

  std::vector<Topic> topics_;
  NameMap<size_t> places_;
};

/// Finds the keys that are nearly, but not quite, the name of a field that scheduling reads.
class SpellingCheck {
 public:
  explicit SpellingCheck(InputWarnings& warnings);

  void check(const Manifest& manifest);

 private:
  struct Type {
    std::vector<std::pair<std::string_view, Type*>> fields;  ///< A field that is not looked into has null.
    Type* any_member = nullptr;                              ///< It is set if the user chooses the keys.
    NameMap<std::string> suggestions;                        ///< It has each other key that has been seen.
  };

  void check(const Manifest& manifest, Value value, Type& type);
  void check_unknown(const Manifest& manifest, Value member, Type& type);

  InputWarnings& warnings_;
  NameMap<Type> types_;
};

}  // namespace scoria::host
