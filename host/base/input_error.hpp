// The exception by which a command refuses its input.
#pragma once

#include <stdexcept>

namespace scoria::host {

/// Bad usage, configuration or input, which ends a command with exit status 2. The message is complete: it
/// names the file, the line and the cause wherever there are such.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace scoria::host
