// Drives the engine in real time: tells it the time before anything else, and knows when it is at rest.
#pragma once

#include "core/engine/engine.hpp"
#include "server/env.hpp"

namespace scoria::host {

class EngineDriver {
 public:
  EngineDriver(const Env& env, Engine& engine) : env_(env), engine_(engine) {}

  void apply(Change change) {
    tell_time();
    engine_.apply(std::move(change));
    changed_ = true;
  }

  std::optional<Decision> step() {
    tell_time();
    step_began_ = env_.now();
    std::optional<Decision> decision = engine_.step();
    changed_ = decision.has_value();
    return decision;
  }

  /// Keeps any one job from taking the loop. `lease_left` is empty where there is no election.
  void share_time(std::function<Duration()> lease_left) {
    const auto stopwatch = [this] {
      return std::chrono::duration_cast<std::chrono::microseconds>(env_.now().time_since_epoch());
    };
    // A search that yields starts again, so each gets twice as long, and the last all that it needs. Any
    // search stops halfway to the end of the Lease, where the time that it has spent exceeds the time that is
    // left.
    const auto must_yield = [this, lease_left = std::move(lease_left)](int earlier_yields) {
      const auto spent = env_.now() - step_began_;
      return (earlier_yields < most_yields && spent > first_search_time * (1 << earlier_yields)) ||
             (lease_left && spent > lease_left());
    };
    engine_.share_time({stopwatch, must_yield});
  }

  /// A standby calls this in place of step(), while another instance decides.
  void stand_by() {
    if (!std::exchange(changed_, false)) return;
    engine_.settle();
    engine_.take_status_changes();
  }

  /// Brings the engine's clock up to now, so that its sums can be read.
  void catch_up() {
    const std::optional<Millis> deadline = engine_.next_deadline();
    tell_time();
    changed_ |= deadline && *deadline <= engine_.cluster().now();
  }

  /// See Engine::restore_state().
  std::vector<std::string> restore_state(const SavedState& state) {
    tell_time();
    changed_ = true;
    return engine_.restore_state(state);
  }

  /// Whether phases and waits are up to date.
  bool at_rest() const { return !changed_; }

  /// How long it will be until step() has something to do, unless a change comes first.
  Duration time_to_work() const {
    if (changed_) return Duration::zero();
    const std::optional<Millis> deadline = engine_.next_deadline();
    return deadline ? Duration(std::max<Millis>(*deadline - env_.wall_time(), 0)) : Duration::max();
  }

 private:
  static constexpr Duration first_search_time{300};
  static constexpr int most_yields = 3;

  void tell_time() {
    if (const Millis now = env_.wall_time(); now > engine_.cluster().now()) engine_.apply(Clock{now});
  }

  const Env& env_;
  Engine& engine_;
  bool changed_ = true;
  Moment step_began_;
};

}  // namespace scoria::host
