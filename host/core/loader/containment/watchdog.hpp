// Notices a thread that stays in one call into a plugin. The watchdog is a process of its own: a timer's
// signal would interrupt plugins' system calls, and a second thread would make every allocation of a
// simulation take a lock.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>

namespace scoria::host {

/// Shows one thread's calls to the watchdog, in memory that the two processes share.
struct WatchedThread {
  std::atomic<pid_t> id = 0;          ///< It is 0 while no thread has this record.
  std::atomic<uint64_t> call = 0;     ///< Each call has its own number. It is 0 between calls.
  std::atomic<uint64_t> overdue = 0;  ///< The watchdog puts a call's number here before it signals.
};

/// From now on, a thread that has been in one call for five seconds gets this signal once. Time in which the
/// process is stopped or traced does not count. Call it before any thread starts.
void start_watchdog(int signal);

/// Ends the watchdog and waits for it. A signal handler may call this, and so does exit().
void stop_watchdog();

/// Returns a record for the calling thread, or null if there is no watchdog or no record left.
WatchedThread* watch_this_thread();

/// Whether a debugger or another tracer is attached. A signal handler may call this.
bool is_traced();

}  // namespace scoria::host
