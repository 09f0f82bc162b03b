// `scoria run`: the engine, joined to an API server.
#pragma once

#include "server/run_options.hpp"

namespace scoria::host {

/// Schedules on this thread until SIGTERM or SIGINT, then finishes the binds under way. Throws if it cannot
/// start: InputError or kube::ConfigError for a wrong setting, and otherwise std::runtime_error.
void run_scheduler(const RunOptions& options);

}  // namespace scoria::host
