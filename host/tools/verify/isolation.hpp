// Runs a check in a child process, so that a crash or a hang is a result.
#pragma once

#include <functional>

#include "tools/verify/verify.hpp"

namespace scoria::host::verify {

/// What the child prints goes to standard error. An InputError in the child is thrown again here.
Result run_isolated(std::string name, std::chrono::seconds timeout,
                    const std::function<std::string()>& check);

/// Notes what the running check is busy with. If it fails, the message starts with "with" and these words.
void set_case(std::string_view words);

}  // namespace scoria::host::verify
