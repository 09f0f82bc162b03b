// The clocks and the API client of the live scheduler, behind one interface that tests replace.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "server/timing.hpp"

namespace scoria::host {

/// All that the election and a leader's writers need from outside the process. It belongs to one thread, and
/// never runs a callback from within one of these calls.
class Env {
 public:
  using Id = kube::Client::Id;

  Env() = default;
  Env(const Env&) = delete;
  Env& operator=(const Env&) = delete;
  virtual ~Env() = default;

  virtual Id send(kube::Request request, kube::Client::Callback callback) = 0;
  virtual Id after(Steady::duration delay, std::function<void()> callback) = 0;
  /// Drops the callback of a request or timer, if it has yet to run. A write may still take effect.
  virtual void cancel(Id id) = 0;

  virtual Moment now() const = 0;
  virtual Millis wall_time() const = 0;
  /// The time since boot, which also counts while the machine is suspended, unlike now().
  virtual Duration uptime() const = 0;

  /// The end of a lifetime whose start was stamped by another machine. If the stamp is missing or lies in the
  /// future, the lifetime starts now.
  Moment end_of(Duration lifetime, std::optional<Millis> start) const {
    const Duration age(start ? wall_time() - *start : 0);
    return now() + lifetime - std::clamp(age, Duration::zero(), lifetime);
  }
};

/// One callback in the future, which never outlives its owner.
class Timer {
 public:
  explicit Timer(Env& env) : env_(env) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  /// Replaces the earlier callback.
  void set(Moment time, std::function<void()> callback) {
    cancel();
    id_ = env_.after(time - env_.now(), std::move(callback));
  }
  void cancel() { env_.cancel(std::exchange(id_, 0)); }

 private:
  Env& env_;
  Env::Id id_ = 0;
};

}  // namespace scoria::host
