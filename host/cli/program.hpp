#pragma once

#include <string>
#include <vector>

namespace scoria::host {

/// Runs the command that the words name, reports any failure, and returns the exit status.
int run_program(std::vector<std::string> words);

}  // namespace scoria::host
