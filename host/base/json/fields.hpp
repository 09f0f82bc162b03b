// Strict reading of an object's fields. An absent or null field reads as empty, and a wrong type throws.
#pragma once

#include <stdexcept>
#include <variant>
#include <vector>

#include "base/json/document.hpp"
#include "base/time.hpp"
#include "scoria/text.hpp"

namespace scoria::host {

/// It points at the value, so that a path is worked out only when there is an error to show.
class FieldError : public std::runtime_error {
 public:
  FieldError(Value at, const std::string& cause) : std::runtime_error(cause), at_(at) {}

  /// The value is valid for as long as its document.
  Value at() const { return at_; }

 private:
  Value at_;
};

/// Lets a reader go on with the other parts of an object when one of them is wrong.
struct FirstError {
  /// Returns false if `read` threw.
  template <typename Read>
  bool attempt(const Read& read) {
    try {
      read();
      return true;
    } catch (const FieldError& thrown) {
      if (!error) error = thrown;
      return false;
    }
  }

  std::optional<FieldError> error;
};

/// Keys of objects and indexes of arrays.
using FieldPath = std::vector<std::variant<std::string_view, size_t>>;

/// The path is empty if `field` is `root`, or is not inside it.
FieldPath path_to(Value field, Value root);

/// The deepest value on the path that exists.
Value follow(const FieldPath& path, Value root);

/// Words an error as in `spec.containers[0].name: the cause`.
std::string describe(const FieldError& error, Value root);

/// Says that the value is not what was `wanted`, such as "a quantity".
[[noreturn]] void refuse(Value value, std::string_view wanted);

inline Value of_kind(Value value, uint16_t kind, std::string_view wanted) {
  if (value && value.kind() != kind) refuse(value, wanted);
  return value;
}
inline Value as_object(Value value) {
  return of_kind(value, SCORIA_OBJECT, "an object");
}
inline Value as_list(Value value) {
  return of_kind(value, SCORIA_ARRAY, "a list");
}
inline std::string_view as_string(Value value) {
  return of_kind(value, SCORIA_STRING, "a string").text();
}

Value as_object_list(Value value);
Value as_string_map(Value value);
bool as_boolean(Value value, bool absent = false);
std::optional<int64_t> as_int64(Value value);
std::optional<int32_t> as_int32(Value value);
/// A count is never negative.
std::optional<int32_t> as_count(Value value);
std::optional<Millis> as_time(Value value);

/// Returns one of the words, or an empty string if the value is absent.
std::string_view as_one_of(Value value, std::initializer_list<std::string_view> words);

/// Throws if the member is absent or empty.
std::string_view required_string(Value object, std::string_view key);

}  // namespace scoria::host
