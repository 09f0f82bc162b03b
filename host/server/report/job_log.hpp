// Writes the log's message for a job that has ended, which `replay` reads back.
#pragma once

#include "core/model/usage.hpp"

namespace scoria::host {

/// A JSON object follows, whose members are named like the columns of a trace of jobs.
inline constexpr std::string_view job_log_opening = "job ended: ";

std::string job_log_message(const EndedJob& job);

}  // namespace scoria::host
