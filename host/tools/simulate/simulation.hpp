// Runs the engine and its plugins inside the process, with manifests in place of an API server.
#pragma once

#include "core/engine/engine.hpp"
#include "core/loader/loaded_plugins.hpp"
#include "server/webhook/admission.hpp"
#include "tools/simulate/input.hpp"
#include "tools/simulate/pod_history.hpp"
#include "tools/simulate/prebinds.hpp"

namespace scoria::host {

/// For a prediction: load(), run(), outcome(). To watch each decision, call step() and answer() in place of
/// run().
class Simulation {
 public:
  /// Loads the plugins. Throws InputError.
  explicit Simulation(Config config);

  /// What a simulation knows of the cluster and not of the scheduler, so that a restart leaves it as it is.
  struct Surroundings {
    Millis now;
    Millis last_creation;
    PodHistory::Entries pods;
    Prebinds::Created created;
    SavedState state;  ///< The scheduler has stored it in the cluster, as it does at a clean stop.
  };

  /// Ends this simulation, so that a new one can resume() it. That one is then given the objects by update().
  Surroundings stop() &&;
  void resume(Surroundings surroundings);

  /// Is shown each object that load() has read, with the age that would be made up for it. Returns its age.
  std::function<Millis(const InputObject&, Millis default_creation)> on_load;
  std::function<void(const Decision&)> on_decision;

  /// From now on, pods without a node pass through admission as they are loaded.
  void use_webhook() { admission_.emplace(cluster_, plugins_.hooks(), config_.settings); }

  /// Applies the objects and what controllers would make of them, and moves the clock up to their latest
  /// timestamp. It may be called again. Throws InputError, after which some may have been applied.
  void load(std::span<const Manifest> manifests);

  /// Applies an object that has been loaded before, as it is now. No controller acts on it.
  void update(const ReadKind& kind, const Document& document, Millis created);

  /// Removes these objects, but not the pods that a workload made.
  void remove(std::span<const Manifest> manifests);

  void apply(Change change);

  /// Makes this new simulation continue the old one with its decisions, as `run` does in a reload.
  void take_over(const Simulation& old);

  /// One job's turn. No result means that the engine is at rest.
  std::optional<Decision> step();

  /// Lets every bind succeed that its plugins do not give up, and every victim vanish.
  void answer(const Decision& decision);

  /// Steps and answers until nothing changes and all reasons are up to date. Logs notices as warnings.
  void run();
  /// Does the same, but leaves a job parked unless something has woken it, as in a live cluster.
  void run_woken_jobs();

  /// Has the outcome tell when each pod was bound.
  void tell_times() { history_.tell_times(); }
  /// Removes a pod whose time has run out, and keeps it for the outcome.
  void end(const ObjectName& pod, std::string reason);

  Outcome outcome() const;

  /// Returns null if the engine has no such pod.
  const Pod* find_pod(std::string_view namespace_name, std::string_view name) const;

  const Cluster& cluster() const { return cluster_; }
  const Settings& settings() const { return config_.settings; }
  const ObjectReader& reader() const { return reader_; }
  Hooks& hooks() { return plugins_.hooks(); }
  Engine& engine() { return engine_; }
  Prebinds& prebinds() { return prebinds_; }

 private:
  void expect(std::span<const InputObject> objects);
  void load(const InputObject& object, Millis default_creation);
  bool read(const InputObject& object, const Document& document);
  bool admit(const InputObject& pod);
  void note_priority_class(const Change& change);
  void restore_state();

  Config config_;
  Cluster cluster_;
  LoadedPlugins plugins_;
  Engine engine_;
  Prebinds prebinds_{engine_, plugins_.hooks()};
  ObjectReader reader_;
  PodHistory history_;
  std::optional<Admission> admission_;

  std::vector<Change> changes_;
  NameMap<bool> priority_classes_;    ///< Those that exist, and those that have been warned of.
  std::optional<SavedState> stored_;  ///< The engine gets it at the next step, once it has seen the objects.
  Millis now_ = 0;
  Millis last_creation_ = 0;
};

}  // namespace scoria::host
