// Reads the fields of API objects, and finds those that a later release has added.
#pragma once

#include "scoria/value.hpp"

namespace scoria::dra {

inline bool is_true(Value flag) {
  return flag.boolean().value_or(false);
}

inline std::vector<std::string> texts_of(Value list) {
  std::vector<std::string> texts;
  for (const Value item : list) texts.emplace_back(item.text());
  return texts;
}

/// Any field may carry a hard rule, so whatever has an unknown one is not used.
class KnownFields {
 public:
  /// A null and an empty list say nothing, so they pass under any name.
  void check(Value object, std::initializer_list<std::string_view> known) {
    if (!first_unknown_.empty() || !object.is_object()) return;
    for (const Value field : object) {
      if (!field || (field.is_array() && field.empty()) || std::ranges::count(known, field.key()) > 0)
        continue;
      first_unknown_ = field.key();
      return;
    }
  }

  /// It is empty while every field was known.
  const std::string& first_unknown() const { return first_unknown_; }

 private:
  std::string first_unknown_;
};

}  // namespace scoria::dra
