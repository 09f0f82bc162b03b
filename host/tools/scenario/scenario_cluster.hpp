// A simulation whose objects come and go, and whose scheduler can be restarted.
#pragma once

#include "base/status.hpp"
#include "tools/scenario/object_store.hpp"

namespace scoria::host {

/// Only simulate(), schedule() and wait() let the scheduler decide anything. Its functions throw InputError.
class ScenarioCluster {
 public:
  explicit ScenarioCluster(Config config);
  ScenarioCluster(const ScenarioCluster&) = delete;
  ScenarioCluster& operator=(const ScenarioCluster&) = delete;

  /// Loads the first objects, and schedules them as `scoria simulate` does.
  void simulate(const std::string& file);

  void apply(const std::vector<std::string>& files);

  /// Deletes the objects whose titles match the glob, with the pods and groups that they own. It says No if
  /// there is none.
  Status remove(const std::string& glob);

  /// Unloads the plugins, and gives a new engine with new plugins only the objects, the stored state and the
  /// time.
  void restart();

  /// To try every job again would hide a plugin that fails to wake the ones that it refused.
  void schedule() { simulation_->run_woken_jobs(); }
  void wait(Millis duration);

  Outcome outcome() const { return simulation_->outcome(); }

 private:
  void start();

  Config config_;
  ObjectStore store_;
  std::unique_ptr<Simulation> simulation_;
};

}  // namespace scoria::host
