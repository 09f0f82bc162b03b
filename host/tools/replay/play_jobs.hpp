// Plays a trace of jobs by its own times, and logs what happens to each.
#pragma once

#include "tools/replay/idle_time.hpp"
#include "tools/replay/job_trace.hpp"
#include "tools/replay/play.hpp"

namespace scoria::host {

struct JobProtocol {
  Millis move_cost = 300'000;  ///< A job that is moved keeps its progress, and runs this much longer.
  std::string_view move_action = "Move";  ///< An eviction with this action is a move.
};

struct JobEvent {
  /// All but a start stand at the moment when the job's room is free.
  enum Kind : uint8_t { Start, Finish, Evict, Move };

  Millis time = 0;  ///< The time is on the trace's own clock.
  size_t job = 0;
  Kind kind = Start;
  std::vector<std::string> nodes;  ///< A start has one for each pod.
};

struct JobLog {
  std::vector<JobEvent> events;  ///< They are in order of time.
  size_t timed_out = 0;          ///< So many jobs were ended by their time limits.
  std::vector<StuckJob> stuck;
  IdleTime idle;  ///< It covers the time from the first arrival to the last.
};

/// The play ends when nothing runs, nothing is to arrive, and no time-out starts a job that waits. Throws
/// InputError.
JobLog play_jobs(const JobTrace& trace, const Config& config, const JobProtocol& protocol,
                 const ProgressListener& progress);

/// Writes the events as CSV, with a header.
std::string events_csv(const JobTrace& trace, const JobLog& log);

}  // namespace scoria::host
