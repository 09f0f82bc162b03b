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
    // A search that yields starts again, so each gets twice as long, but never half of what the Lease had
    // left.
    const auto must_yield = [this, lease_left = std::move(lease_left)](int earlier_yields) {
      const auto spent = env_.now() - step_began_;
      return spent > first_search_time * (1 << std::min(earlier_yields, most_doublings)) ||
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
  static constexpr int most_doublings = 4;

  void tell_time() {
    if (const Millis now = env_.wall_time(); now > engine_.cluster().now()) engine_.apply(Clock{now});
  }

  const Env& env_;
  Engine& engine_;
  bool changed_ = true;
  Moment step_began_;
};

}  // namespace scoria::host
