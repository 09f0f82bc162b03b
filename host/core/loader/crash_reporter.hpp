// Tracks which plugin each thread is in, so that a crash or a hang can be attributed to it.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace scoria::host {

/// From now on, standard error names the plugin and hook in which the process crashes or exits, and one that
/// has not returned for five seconds. A signal arrives each second, so system calls can end with EINTR.
void watch_plugin_calls();

/// Makes the reports of crashes and hangs match a log in JSON.
void report_calls_as_json(bool json);

/// Returns a copy that is safe inside a log line and is never freed, since a signal handler may read it at
/// any time.
const char* lasting_name(std::string_view name);

/// Marks the calling thread as inside a plugin. Both names must be literals or come from lasting_name().
class RunningCall {
 public:
  struct Slot {
    std::atomic<const char*> plugin = nullptr;
    std::atomic<const char*> hook = nullptr;
    std::atomic<uint32_t> seconds = 0;
    std::atomic<bool> taken = false;
  };

  RunningCall(const char* plugin, const char* hook)
      : slot_(own_slot != nullptr ? *own_slot : take_slot()),
        outer_plugin_(slot_.plugin.load(std::memory_order_relaxed)),
        outer_hook_(slot_.hook.load(std::memory_order_relaxed)) {
    if (outer_plugin_ == nullptr) slot_.seconds.store(0, std::memory_order_relaxed);
    show(plugin, hook);
  }
  RunningCall(const RunningCall&) = delete;
  RunningCall& operator=(const RunningCall&) = delete;
  ~RunningCall() { show(outer_plugin_, outer_hook_); }

  /// Returns null in a thread that has called no plugin.
  static const Slot* of_this_thread() { return own_slot; }

 private:
  static Slot& take_slot();

  void show(const char* plugin, const char* hook) {
    slot_.hook.store(hook, std::memory_order_relaxed);
    slot_.plugin.store(plugin, std::memory_order_release);
  }

  static constinit inline thread_local Slot* own_slot = nullptr;

  Slot& slot_;
  const char* outer_plugin_;  ///< A callback of the host may call another hook.
  const char* outer_hook_;
};

}  // namespace scoria::host
