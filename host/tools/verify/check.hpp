// A check is a function. It passes by returning what it exercised, and otherwise calls fail() or skip().
#pragma once

#include <stdexcept>

#include "base/text.hpp"
#include "scoria/text.hpp"

namespace scoria::host::verify {

class NothingToCheck : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw std::runtime_error(concat(parts...));
}

/// Skips the check. The parts say why, and how to supply what is lacking.
template <typename... Parts>
[[noreturn]] void skip(const Parts&... parts) {
  throw NothingToCheck(concat(parts...));
}

}  // namespace scoria::host::verify
