// The two clocks: the wall's for what others read and write, and a steady one for our own waits.
#pragma once

#include <chrono>

#include "core/model/change.hpp"
#include "k8s/client/client.hpp"

namespace scoria::host {

using Steady = kube::Client::Clock;
using Moment = Steady::time_point;
using Duration = std::chrono::milliseconds;

inline Millis wall_now() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now()).time_since_epoch().count();
}

}  // namespace scoria::host
