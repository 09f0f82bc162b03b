// A read-only view of JSON.
#pragma once

#include <cmath>
#include <cstdlib>

#include "scoria/detail/view_iterator.hpp"
#include "scoria/text.hpp"

namespace scoria {

/// Looking into an absent value, or one of another kind, gives an absent value. So
/// `spec["affinity"]["nodeAffinity"]` needs no checks on the way.
class Value {
  static Value wrap(const scoria_value* raw) { return raw; }

 public:
  using Iterator = detail::ViewIterator<scoria_value, Value, wrap>;

  Value(const scoria_value* raw = nullptr) : raw_(raw) {}

  const scoria_value* raw() const { return raw_; }
  uint16_t kind() const { return raw_ != nullptr ? raw_->kind : uint16_t{SCORIA_NULL}; }

  /// Present and not null.
  explicit operator bool() const { return kind() != SCORIA_NULL; }
  bool is_object() const { return kind() == SCORIA_OBJECT; }
  bool is_array() const { return kind() == SCORIA_ARRAY; }
  bool is_scalar() const { return kind() != SCORIA_NULL && kind() < SCORIA_ARRAY; }

  /// Its name within its object.
  std::string_view key() const { return raw_ != nullptr ? std::string_view(raw_->key, raw_->key_size) : ""; }

  /// A string, or the spelling of a number or boolean. Empty for anything else.
  std::string_view text() const {
    return is_scalar() ? std::string_view(static_cast<const char*>(raw_->data), raw_->size) : "";
  }
  std::optional<int64_t> integer() const { return parse_integer(text()); }
  std::optional<bool> boolean() const { return parse_boolean(text()); }
  std::optional<double> number() const {
    // libc++ lacks from_chars for these. The host keeps the C locale.
    const std::string digits(text());
    if (digits.empty() || digits.find_first_not_of("0123456789+-.eE") != std::string::npos)
      return std::nullopt;
    char* stop = nullptr;
    const double value = std::strtod(digits.c_str(), &stop);
    return *stop == '\0' && std::isfinite(value) ? std::optional(value) : std::nullopt;
  }

  /// The items of an array or the members of an object.
  size_t size() const { return kind() >= SCORIA_ARRAY ? raw_->size : 0; }
  bool empty() const { return size() == 0; }
  Iterator begin() const { return Iterator(children()); }
  Iterator end() const { return Iterator(children() + size()); }
  Value at(size_t index) const { return index < size() ? children() + index : nullptr; }

  Value operator[](std::string_view name) const {
    if (!is_object()) return {};
    for (const Value member : *this) {
      if (member.key() == name) return member;
    }
    return {};
  }

 private:
  const scoria_value* children() const {
    return kind() >= SCORIA_ARRAY ? static_cast<const scoria_value*>(raw_->data) : nullptr;
  }

  const scoria_value* raw_;
};

}  // namespace scoria
