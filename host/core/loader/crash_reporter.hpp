// Tracks which plugin each thread is in, so that a crash or a hang can be attributed to it.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "core/loader/containment/watchdog.hpp"

namespace scoria::host {

struct Subject;

/// From now on, standard error names the plugin and hook in which the process crashes or exits, and one that
/// has not returned for five seconds. If restarts are enabled, the process then starts again.
void watch_plugin_calls();

/// Makes the reports of crashes and hangs match a log in JSON.
void report_calls_as_json(bool json);

/// Returns a copy that is safe inside a log line and is never freed, since a signal handler may read it at
/// any time.
const char* lasting_name(std::string_view name);

/// Marks the calling thread as inside a plugin. Both names must be literals or come from lasting_name().
/// A call without a subject is reported, but not contained.
class RunningCall {
 public:
  struct Slot {
    std::atomic<const char*> plugin = nullptr;
    std::atomic<const char*> hook = nullptr;
    std::atomic<const Subject*> subject = nullptr;
    WatchedThread unwatched;
    WatchedThread* watched = &unwatched;
    uint64_t calls = 0;
  };

  RunningCall(const char* plugin, const char* hook, const Subject* subject = nullptr)
      : slot_(own_slot != nullptr ? *own_slot : take_slot()),
        outer_plugin_(slot_.plugin.load(std::memory_order_relaxed)),
        outer_hook_(slot_.hook.load(std::memory_order_relaxed)),
        outer_subject_(slot_.subject.load(std::memory_order_relaxed)),
        outer_call_(slot_.watched->call.load(std::memory_order_relaxed)) {
    show(plugin, hook, subject, ++slot_.calls);
  }
  RunningCall(const RunningCall&) = delete;
  RunningCall& operator=(const RunningCall&) = delete;
  ~RunningCall() { show(outer_plugin_, outer_hook_, outer_subject_, outer_call_); }

  /// Returns null in a thread that has called no plugin.
  static const Slot* of_this_thread() { return own_slot; }

 private:
  friend void watch_plugin_calls();

  static Slot& take_slot();

  void show(const char* plugin, const char* hook, const Subject* subject, uint64_t call) {
    slot_.watched->call.store(call, std::memory_order_relaxed);
    slot_.subject.store(subject, std::memory_order_relaxed);
    slot_.hook.store(hook, std::memory_order_relaxed);
    slot_.plugin.store(plugin, std::memory_order_release);
  }

  static constinit inline thread_local Slot* own_slot = nullptr;

  Slot& slot_;
  const char* outer_plugin_;  ///< A callback of the host may call another hook.
  const char* outer_hook_;
  const Subject* outer_subject_;
  uint64_t outer_call_;
};

}  // namespace scoria::host
