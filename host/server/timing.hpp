// The two clocks: the wall's for what others read and write, and a steady one for our own waits.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "core/model/change.hpp"
#include "k8s/client/client.hpp"

namespace scoria::host {

using Steady = kube::Client::Clock;
using Moment = Steady::time_point;
using Duration = std::chrono::milliseconds;

inline Millis wall_now() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now()).time_since_epoch().count();
}

/// The end of a lifetime whose start was stamped by another machine. If the stamp is missing or lies in the
/// future, the lifetime starts now.
inline Moment end_of(Duration lifetime, std::optional<Millis> start) {
  const Duration age(start ? wall_now() - *start : 0);
  return Steady::now() + lifetime - std::clamp(age, Duration::zero(), lifetime);
}

/// One callback in the future, which never outlives its owner.
class Timer {
 public:
  explicit Timer(kube::Client& client) : client_(client) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  /// Replaces the earlier callback.
  void set(Moment time, std::function<void()> callback) {
    cancel();
    id_ = client_.after(time - Steady::now(), std::move(callback));
  }
  void cancel() { client_.cancel(std::exchange(id_, 0)); }

 private:
  kube::Client& client_;
  kube::Client::Id id_ = 0;
};

}  // namespace scoria::host
