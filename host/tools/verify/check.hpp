// A check is a function. It passes by returning what it exercised, and otherwise calls fail() or skip().
#pragma once

#include <stdexcept>

#include "scoria/text.hpp"

namespace scoria::host::verify {

class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class NothingToCheck : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Failure(concat(parts...));
}

/// Say why, and how to supply what is lacking.
template <typename... Parts>
[[noreturn]] void skip(const Parts&... parts) {
  throw NothingToCheck(concat(parts...));
}

template <typename Names>
std::string listed(const Names& names, std::string_view separator = ", ") {
  std::string list;
  for (const auto& name : names) list += concat(list.empty() ? "" : separator, name);
  return list;
}

/// The start of a text that may be of any length.
inline std::string abridged(std::string_view words) {
  constexpr size_t longest = 200;
  return concat(words.substr(0, longest), words.size() > longest ? "..." : "");
}

}  // namespace scoria::host::verify
