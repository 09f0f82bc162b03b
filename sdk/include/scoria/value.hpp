// A read-only view of JSON.
#pragma once

#include <cstddef>
#include <iterator>

#include "scoria/text.hpp"

namespace scoria {

/// Looking into an absent value, or one of another kind, gives an absent value. So
/// `spec["affinity"]["nodeAffinity"]` needs no checks on the way.
class Value {
 public:
  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = Value;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = Value;

    explicit Iterator(const scoria_value* at = nullptr) : at_(at) {}
    Value operator*() const { return at_; }
    Iterator& operator++() {
      ++at_;
      return *this;
    }
    Iterator operator++(int) { return Iterator(at_++); }
    bool operator==(const Iterator&) const = default;

   private:
    const scoria_value* at_;
  };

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
    const std::string_view digits = text();
    double value = 0;
    const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc{} || stop != digits.data() + digits.size()) return std::nullopt;
    return value;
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
