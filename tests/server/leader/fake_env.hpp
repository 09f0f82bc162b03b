// A clock that moves only when told to, and an API server whose answers the test gives.
#pragma once

#include <map>
#include <stdexcept>

#include "server/env.hpp"

namespace scoria::host {

/// A request's method, and its path without the query.
using Route = std::pair<kube::Method, std::string>;

class FakeEnv final : public Env {
 public:
  /// A request that gets no answer ends at its time-out, and a write may then have taken effect.
  Id send(kube::Request request, kube::Client::Callback callback) override {
    const Id id = ++last_id_;
    const kube::Response silence{.message = "timed out",
                                 .outcome_unknown = request.method != kube::Method::Get};
    timers_[id] = {now_ + request.timeout, [this, id, silence] { finish(id, silence); }};
    calls_[id] = {
        {request.method, request.path.substr(0, request.path.find('?'))}, request.body, std::move(callback)};
    return id;
  }
  Id after(Steady::duration delay, std::function<void()> callback) override {
    timers_[++last_id_] = {std::max(now_, now_ + delay), std::move(callback)};
    return last_id_;
  }
  void cancel(Id id) override {
    timers_.erase(id);
    calls_.erase(id);
  }

  Moment now() const override { return now_; }
  Millis wall_time() const override { return 1'800'000'000'000 + uptime().count(); }
  Duration uptime() const override { return std::chrono::floor<Duration>(now_.time_since_epoch()); }

  /// Runs the timers that come due, each at its own time.
  void advance(Duration time) {
    const Moment end = now_ + time;
    while (true) {
      const auto next =
          std::ranges::min_element(timers_, {}, [](const auto& timer) { return timer.second.due; });
      if (next == timers_.end() || next->second.due > end) break;
      now_ = next->second.due;
      const std::function<void()> callback = std::move(next->second.callback);
      timers_.erase(next);
      callback();
      after_callback();
    }
    now_ = end;
  }

  bool awaits(const Route& route) const { return find(route) != 0; }

  /// These two take the oldest unanswered request of the route, and throw if there is none.
  std::string body_of(const Route& route) const { return calls_.at(require(route)).body; }
  void answer(const Route& route, const kube::Response& response) {
    finish(require(route), response);
    after_callback();
    advance(Duration::zero());
  }

  /// Stands for the rest of the event loop, which runs after each timer and answer.
  std::function<void()> after_callback = [] {};

 private:
  struct Alarm {
    Moment due;
    std::function<void()> callback;
  };
  struct Call {
    Route route;
    std::string body;
    kube::Client::Callback callback;
  };

  Id find(const Route& route) const {
    for (const auto& [id, call] : calls_) {
      if (call.route == route) return id;
    }
    return 0;
  }
  Id require(const Route& route) const {
    if (!awaits(route)) throw std::logic_error("no request awaits an answer at " + route.second);
    return find(route);
  }
  void finish(Id id, const kube::Response& response) {
    const kube::Client::Callback callback = std::move(calls_.at(id).callback);
    cancel(id);
    callback(response);
  }

  Moment now_{std::chrono::hours(1)};
  Id last_id_ = 0;
  std::map<Id, Alarm> timers_;
  std::map<Id, Call> calls_;
};

}  // namespace scoria::host
