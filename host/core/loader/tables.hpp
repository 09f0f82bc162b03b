// Reads the structs that a plugin hands over, which may be shorter or longer than the host's.
#pragma once

#include <cstring>
#include <span>
#include <stdexcept>

#include "scoria/text.hpp"

namespace scoria::host {

/// Says why a plugin cannot be used. The catcher adds the place and the file.
class LoadError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Describes the exception being handled, which a plugin let out against the rules.
inline std::string escaped_exception() {
  try {
    throw;
  } catch (const std::exception& error) {
    return concat("it threw an exception: ", error.what());
  } catch (...) {
    return "it threw an exception";
  }
}

/// Fields that the plugin's struct lacks are zero, as are all of them for a null pointer.
template <typename Table>
Table copy_table(const void* theirs) {
  Table ours{};
  if (theirs == nullptr) return ours;
  uint32_t size = 0;
  std::memcpy(&size, theirs, sizeof size);
  // No field is copied in part, which could make half a pointer. So these structs grow by whole words.
  const size_t whole = size >= sizeof ours ? sizeof ours : size - size % alignof(Table);
  std::memcpy(&ours, theirs, whole);
  return ours;
}

template <typename Item>
std::span<const Item> items_of(const Item* items, size_t count, std::string_view what) {
  if (items == nullptr && count != 0) throw LoadError(concat("its list of ", what, " is NULL"));
  return {items, count};
}

template <typename Function>
void require(Function* function, std::string_view table, std::string_view name) {
  if (function == nullptr) throw LoadError(concat("its ", table, " table lacks the function ", name));
}

}  // namespace scoria::host
