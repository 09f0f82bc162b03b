// Loads all that a configuration names, and gathers their hooks for the engine.
#pragma once

#include <chrono>

#include "core/config/config.hpp"
#include "core/hooks/hooks.hpp"

namespace scoria::host {

class Instance;
class Library;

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

 private:
  void load(const PluginEntry& entry, bool is_device, const std::filesystem::path& file, const Library* open);

  Cluster& cluster_;
  Hooks hooks_;
  std::vector<std::unique_ptr<Instance>> instances_;
};

}  // namespace scoria::host
