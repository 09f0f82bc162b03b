// The operators and functions of the subset that fail whenever an argument does.
#pragma once

#include <span>

#include "cel_values.hpp"

namespace scoria::cel {

using Arguments = std::span<const Datum>;

/// Nothing, if it does not take arguments of these types.
using Result = std::optional<Datum>;

struct Function {
  std::string_view name;  ///< That of a method starts with a dot.
  size_t arity;           ///< With the receiver.
  Result (*apply)(Arguments arguments);
};

/// Null if the subset has none.
const Function* find_function(std::string_view name, size_t arity);

}  // namespace scoria::cel
