// Sets up the program's log on standard error.
#pragma once

#include <string>
#include <string_view>

namespace scoria::host {

/// Sends spdlog's messages to standard error, one line each.
void start_logging();

/// `level` is debug, info, warning or error, and `format` is text or json.
void configure_logging(const std::string& level, std::string_view format);

/// Writes the last line of a command that fails.
void log_failure(std::string_view message);

}  // namespace scoria::host
