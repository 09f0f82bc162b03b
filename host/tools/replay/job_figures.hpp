// Works out use, waits and lost work from the log of a play of jobs. docs/commands.md defines the figures.
#pragma once

#include "tools/replay/play_jobs.hpp"

namespace scoria::host {

Measurements measure_jobs(const JobTrace& trace, const JobProtocol& protocol, const JobLog& log);

}  // namespace scoria::host
