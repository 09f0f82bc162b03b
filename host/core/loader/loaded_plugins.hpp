// Loads all that a configuration names, and gathers their hooks for the engine.
#pragma once

#include <chrono>

#include "core/config/config.hpp"
#include "core/hooks/hooks.hpp"

namespace scoria::host {

class Instance;
class Library;
class Quarantine;

struct FaultCount {
  std::string plugin;
  uint64_t faults = 0;
};

struct CallCount {
  std::string plugin;
  uint64_t calls = 0;
  std::chrono::nanoseconds time{};
};

/// Owns an instance of every configured plugin and device backend. Make it after the cluster and before the
/// engine, and destroy the three in the reverse order.
class LoadedPlugins {
 public:
  /// Registers the backends' chips with the cluster. Throws InputError.
  ///
  /// With what has been `loaded` for the same configuration, it shares that code, whose files may be gone.
  LoadedPlugins(const Config& config, Cluster& cluster, const LoadedPlugins* loaded = nullptr);
  LoadedPlugins(const LoadedPlugins&) = delete;
  LoadedPlugins& operator=(const LoadedPlugins&) = delete;
  ~LoadedPlugins();

  Hooks& hooks() { return hooks_; }

  /// Returns a count for each plugin and backend, in configured order. Any thread may call it.
  std::vector<FaultCount> fault_counts() const;

  /// Calls are counted and timed only after this.
  void time_calls();
  std::vector<CallCount> call_counts() const;

  /// Holds what is known of one configured plugin, even if it is taken out.
  struct Source {
    std::filesystem::path file;
    std::shared_ptr<Quarantine> quarantine;
    std::shared_ptr<const Library> library;  ///< It is null if opening the file crashes.
  };
  const std::vector<Source>& sources() const { return sources_; }

  /// Whether a plugin that is taken out would be tried again by loading anew.
  bool retry_is_due() const;
  /// Returns a warning for each object that has been kept from a plugin since the last call.
  std::vector<WarningEvent> take_quarantine_warnings();

 private:
  void load(const PluginEntry& entry, bool is_device, const std::filesystem::path& file, const Source* open);

  Cluster& cluster_;
  std::vector<Source> sources_;
  Hooks hooks_;
  std::vector<std::unique_ptr<Instance>> instances_;
};

}  // namespace scoria::host
