// The scheduler itself. It does no I/O and reads no clock, so equal calls give equal decisions.
#pragma once

#include <chrono>
#include <functional>

#include "core/hooks/hooks.hpp"
#include "core/model/decision.hpp"

namespace scoria::host {

/// What an engine takes from the one that it replaces.
enum class TransferScope : uint8_t {
  Facts,      ///< What that one has seen, such as the cards that a pod had when it was bound.
  Decisions,  ///< Also its holds, admissions and time-outs, and the binds and evictions that are under way.
};

/// The chip of `fresh` that has the resource of this one of `old`.
std::optional<ChipIndex> same_chip(const Cluster& old, ChipIndex chip, const Cluster& fresh);

/// How a server keeps one job from taking its loop. The engine reads time only through these.
struct TimeShare {
  /// Measures what turns cost. Those that fail are then kept within a bounded share of the time.
  std::function<std::chrono::microseconds()> stopwatch;
  /// A long search for victims asks it whether to stop, and says how often in a row it has done so before.
  std::function<bool(int earlier_yields)> must_yield;
};

class EngineContext;

class Engine {
 public:
  /// The arguments must outlive the engine.
  Engine(Cluster& cluster, Hooks& hooks, const Settings& settings);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Objects may come in any order, and more than once.
  void apply(Change change);

  /// Gives one job its turn, which may decide nothing. No result means that nothing is left to try: until the
  /// next change, or next_deadline(). Phases and pending reasons are then up to date.
  std::optional<Decision> step();

  void share_time(TimeShare share);

  /// For a standby, in place of step(): brings sums up to date and forgets ended jobs, but decides nothing.
  void settle();

  /// Fills a new engine. `apply_objects` gives it the objects whose documents the old cluster holds.
  void take_over(const Engine& old, TransferScope scope, const std::function<void()>& apply_objects);

  /// When to apply a Clock, if nothing else happens first.
  std::optional<Millis> next_deadline() const;

  /// A parked job keeps the reason that it was parked with. This has each one tried again, so that the
  /// numbers in its reason are those of now.
  void refresh_pending_reasons();

  StatusChanges take_status_changes();
  /// From now on, the changes of status list the jobs that have ended.
  void record_ended_jobs();

  /// All that has been counted, up to the engine's time.
  Usage usage();
  SavedState save_state();
  /// Call it once the engine has seen the cluster, and before its first step. It returns a sentence for each
  /// section that is damaged or too new, which save_state() then leaves as it is.
  std::vector<std::string> restore_state(const SavedState& state);
  /// Rises whenever the state changes by more than the passing of time.
  uint64_t state_revision() const;
  /// Whether some pod holds accelerators, so that time alone changes what is worth saving.
  bool accelerators_in_use() const;

  /// How every node looks to an unplaced pod now. Nothing if there is no such pod, or no node could run it.
  std::optional<Diagnosis> explain(std::string_view uid);

  /// The listener is called whenever a node has been chosen for a pod, before even a tentative placement.
  void on_choice(std::function<void(const Pod&)> listener);

  const Cluster& cluster() const;

 private:
  struct Parts;

  void handle(const ObservedObject& object);
  void handle(const KindAccess& access);
  void handle(const Clock& clock);
  void handle_deadline(Pod& pod);
  void fire_timers();
  void sort_again();
  bool review_time(Decision& decision);
  void discard_shapes();
  void ask_again(const std::string& plugin);
  void apply_plugin_requests();
  void sign_again();
  void take_up_new_resources();
  void update_estimates();
  void wake_and_review(Decision& decision);

  std::unique_ptr<Parts> parts_;
  EngineContext& context_;
  std::function<std::chrono::microseconds()> stopwatch_;
  Resources divided_total_;
  size_t resources_taken_up_ = 0;
  uint64_t plugin_state_changes_ = 0;
  bool has_settled_ = false;
  bool reference_must_retry_ = false;  ///< Something has happened since the reference engine tried all jobs.
};

}  // namespace scoria::host
