// The connection to the API server, and the event loop that drives it.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "k8s/auth/settings.hpp"
#include "k8s/client/request.hpp"

namespace scoria::kube {

// Belongs to one thread, except for wake(). Callbacks run only inside poll(). They may send, cancel and
// even destroy the client, but not poll. What one throws comes out of poll(), and nothing else is lost.
//
// A 429, or a 5xx with Retry-After, is repeated after the stated delay while the request's retries and
// time-out allow. A 401 is repeated once with renewed credentials, and a request that met an unknown
// certificate if the authorities' file has changed. A write with no answer is never
// repeated: only the caller knows whether that is safe. Each request in flight has a connection of its
// own, so the caller also bounds their number.
class Client {
 public:
  using Clock = std::chrono::steady_clock;
  using Callback = std::function<void(const Response&)>;
  // Names a request or a timer. Never reused, and never 0.
  using Id = uint64_t;

  struct StreamCallbacks {
    std::function<void()> opened;                // The server has answered 2xx.
    std::function<void(std::string_view)> data;  // The answer comes in pieces, cut anywhere.
    Callback ended;                              // ok() after a clean end
  };

  // Fetches the first credentials, and throws ConfigError if it cannot. Connects only when first used.
  explicit Client(Settings settings);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  // Drops all requests and timers without calling back.
  ~Client();

  const Settings& settings() const;

  // The request goes out in poll(). Any callback may be empty.
  Id send(Request request, Callback callback);
  Id stream(Request request, StreamCallbacks callbacks);

  Id after(Clock::duration delay, std::function<void()> callback);

  // No callback of that request or timer runs afterwards; a write may still take effect. Does nothing for
  // 0 or for one that is over.
  void cancel(Id id);

  // Sleeps until there is I/O, a timer is due, wake() is called or `max_wait` has passed, then runs the
  // callbacks that are ready. May return early with none.
  // It lets answers gather for the first `lull` of that time, and is then deaf to wake().
  void poll(std::chrono::milliseconds max_wait, std::chrono::microseconds lull = {});

  // Ends the current or next sleep of poll(). Safe in any thread and in a signal handler.
  void wake() const noexcept;

 private:
  class Loop;
  std::shared_ptr<Loop> loop_;
};

}  // namespace scoria::kube
