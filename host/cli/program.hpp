// Finds the command that the words name, runs it, and reports any failure.
#pragma once

#include <string>
#include <vector>

namespace scoria::host {

/// Returns the exit status.
int run_program(std::vector<std::string> words);

}  // namespace scoria::host
