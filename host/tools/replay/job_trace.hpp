// Reads traces of jobs, which are gangs of equal pods in queues.
#pragma once

#include <optional>

#include "tools/replay/trace.hpp"

namespace scoria::host {

inline constexpr std::string_view default_trace_queue = "default";
constexpr int64_t most_gang_pods = 100'000;
/// The sum of all durations, in milliseconds, stays far within 64 bits.
constexpr int64_t longest_duration = 100'000'000;

struct TraceQueue {
  std::string name;
  int64_t weight = 1;
  std::optional<int64_t> deserved_gpus;

  bool operator==(const TraceQueue&) const = default;
};

/// Times are in seconds.
struct TraceJob {
  std::string name;
  std::string namespace_name = "default";
  std::string queue{default_trace_queue};
  int64_t submitted = 0;
  int64_t duration = 0;
  int64_t pods = 1;
  int64_t gpus_per_pod = 0;
  int64_t cpu_milli = 0;  ///< This and the memory are for one pod.
  int64_t memory_mib = 0;
  int64_t priority = 0;
  std::vector<std::string> models;  ///< A job that names no model takes any.
  int64_t time_limit = 0;           ///< This and the estimate are 0 if they are unknown.
  int64_t expected = 0;
  bool movable = false;

  int64_t gpus() const { return pods * gpus_per_pod; }
  /// Returns how long the job runs if nothing disturbs it.
  int64_t run_time() const { return time_limit > 0 && time_limit < duration ? time_limit : duration; }
  bool operator==(const TraceJob&) const = default;
};

struct JobTrace {
  std::vector<TraceNode> nodes;
  std::vector<TraceQueue> queues;
  std::vector<TraceJob> jobs;  ///< There is at least one, and they are in order of submission.
};

/// Each throws InputError, also if the file has no rows. Errors speak of `name`.
std::vector<TraceQueue> parse_trace_queues(std::string_view name, std::string bytes);
/// With no queues, every job is in the default queue, whichever it names.
std::vector<TraceJob> parse_trace_jobs(std::string_view name, std::string bytes,
                                       std::span<const TraceQueue> queues);

}  // namespace scoria::host
