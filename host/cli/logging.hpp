#pragma once

#include <string>

namespace scoria::host {

/// Sends spdlog's messages to standard error, one line each.
void start_logging();

/// `level` is debug, info, warning or error.
void set_log_level(const std::string& level);

}  // namespace scoria::host
