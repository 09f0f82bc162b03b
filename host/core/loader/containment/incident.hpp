// Keeps the history of plugins' crashes and hangs, across the restarts that they cause.
#pragma once

#include "core/loader/containment/subject.hpp"

namespace scoria::host {

/// The ways in which a call ends an incident's process, other than a signal.
inline constexpr const char* call_hung = "hung";
inline constexpr const char* call_exited = "ended the process";

// These stand for a hook while a file is loaded or unloaded.
inline constexpr const char* static_initialisers = "its static initialisers";
inline constexpr const char* static_destructors = "its static destructors";
inline constexpr const char* entry_symbol = "scoria_plugin_entry";

struct Incident {
  std::string version;  ///< See Subject::version.
  std::string hook;
  /// It reads well after the plugin's name. If it is empty, the hook has worked again.
  std::string what;
  Millis time = 0;  ///< It counts from the machine's start.
  SubjectKeys keys;
};

/// A signal handler may call this. Returns false if the next process would not learn of the incident.
bool record_incident(const Subject& subject, const char* hook, const char* what);

/// Notes that a hook has answered since its last incident.
void record_recovery(std::string_view version, std::string_view hook);

/// Returns the incidents and recoveries of all plugins, the oldest first.
std::vector<Incident> incident_history();

}  // namespace scoria::host
