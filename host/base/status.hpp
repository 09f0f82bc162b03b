// The one way in which a function of the host reports a refusal or a failure to its caller.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

namespace scoria::host {

struct Status {
  /// Skip means that the callee has nothing to say, No that it refuses, and Fault that it is broken.
  enum Kind : uint8_t { Yes, Skip, No, Fault };

  Kind kind = Yes;
  std::string
      message;  ///< It gives the cause of a No or a Fault. A plugin's Fault names the plugin and hook.

  static Status no(std::string cause) { return {No, std::move(cause)}; }

  bool ok() const { return kind < No; }
};

}  // namespace scoria::host
