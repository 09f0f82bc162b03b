// Notices when the configuration or a plugin's file changes, and loads them. It compares the configuration's
// content, so it does not matter how its files were replaced.
#pragma once

#include "server/engine_instance.hpp"
#include "server/http/metrics.hpp"
#include "server/run_options.hpp"

namespace scoria::host {

class Reloader {
 public:
  Reloader(const Env& env, const ConfigSource& source, Metrics& metrics)
      : env_(env), source_(source), metrics_(metrics) {}

  /// An empty engine instance with the present configuration. Throws InputError.
  std::unique_ptr<EngineInstance> load();

  /// Does the same, but after a plugin's crash it falls back on what the last process ran with.
  std::unique_ptr<EngineInstance> load_first();

  /// Loads if a reload is `asked` for or due, as when a `running` plugin that is taken out is to be tried
  /// again. Returns null otherwise, or if loading fails.
  std::unique_ptr<EngineInstance> look(bool asked, const LoadedPlugins& running);
  Moment next_look() const { return next_look_; }

 private:
  /// A hash of each file.
  using Contents = std::map<std::filesystem::path, size_t>;

  Contents read_files() const;
  bool has_changed();

  const Env& env_;
  const ConfigSource& source_;
  Metrics& metrics_;
  Contents loaded_;  ///< These are the files that the last attempt read.
  Contents seen_;
  std::set<std::filesystem::path> plugin_files_;
  Moment next_look_;
  Moment next_retry_ = Moment::max();
  std::string error_;
};

}  // namespace scoria::host
