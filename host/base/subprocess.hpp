// Runs another program and collects its output.
#pragma once

#include <chrono>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

namespace scoria::host {

struct Subprocess {
  std::string program;  // A program without a slash is looked up on PATH.
  std::vector<std::string> args;
  std::map<std::string, std::string> env;  // These variables are added to this process's.
  std::chrono::milliseconds timeout{};
};

// Runs a command with no input and returns its standard output; its standard error is ours. Throws
// std::system_error if it cannot start, and std::runtime_error if it fails, overruns or is stopped.
std::string output_of(const Subprocess& command, const std::stop_token& stop);

}  // namespace scoria::host
