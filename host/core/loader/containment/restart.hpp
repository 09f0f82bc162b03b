// Replaces the process with a new run of the same command. A plugin that has crashed may have damaged any
// memory and may hold any lock, so nothing less is safe. The process id stays the same.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace scoria::host {

enum class Containment : uint8_t {
  None,    ///< A plugin's crash ends the process.
  Batch,   ///< The command starts again.
  Server,  ///< Plugins are also loaded from private copies, and one that is taken out is tried again later.
};

/// Call this once, before any thread starts or any input is read. `words` follow the program's name.
void enable_restarts(Containment containment, std::vector<std::string> words);
Containment containment();

/// From now on a plugin's crash ends the process, since it has begun its output or was told to stop. A signal
/// handler may call this and the next two.
void forbid_restarts();
bool may_restart();
/// Returns only if it fails.
void restart_process();

/// Says whether Bindings or evictions await their answers, and whether one has just ended without any.
void note_urgent_writes(bool in_flight, bool unanswered);
/// Returns how many milliseconds remain in which a write of the process before the restart could still land.
int64_t time_until_writes_settle();

/// Returns milliseconds.
int64_t time_since_boot();

}  // namespace scoria::host
