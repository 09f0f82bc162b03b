// Cuts a CEL expression into tokens.
#pragma once

#include <stdexcept>

#include "scoria/text.hpp"

namespace scoria::cel {

/// The expression is malformed, or outside the subset.
class Unreadable : public std::runtime_error {
 public:
  Unreadable(std::string_view problem, size_t offset)
      : std::runtime_error(concat(problem, " at character ", offset + 1)) {}
};

struct Token {
  enum Kind : uint8_t { Name, Number, String, Sign, End };

  Kind kind;
  std::string text;  ///< For a string, its value.
  size_t offset;
};

/// The last one is End. Throws Unreadable.
std::vector<Token> tokens_of(std::string_view source);

}  // namespace scoria::cel
