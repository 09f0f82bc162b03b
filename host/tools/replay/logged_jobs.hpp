// Reads the jobs that have ended from a log of `scoria run`, in either format.
#pragma once

#include "tools/replay/job_trace.hpp"

namespace scoria::host {

/// Returns nothing if the text is no log. Times count from the first submission, and a job keeps the model
/// that it ran on if the trace has such nodes. Throws an InputError that speaks of `name`.
std::optional<std::vector<TraceJob>> parse_logged_jobs(std::string_view name, std::string text,
                                                       const JobTrace& trace);

}  // namespace scoria::host
