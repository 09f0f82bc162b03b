#pragma once

#include <functional>
#include <memory>
#include <string>

namespace scoria::host {

struct ListenAddress {
  std::string host;
  int port = 0;  ///< 0 for any free one.

  /// HOST:PORT, [IPv6]:PORT, or :PORT for all IPv4 addresses. Throws InputError.
  static ListenAddress parse(std::string_view text);
};

/// Serves /healthz, /readyz and /metrics on threads of its own, which never touch the cluster.
class Endpoints {
 public:
  /// `wake_loop` is called on those threads. Throws std::runtime_error if it cannot listen.
  Endpoints(const ListenAddress& address, std::function<void()> wake_loop);
  ~Endpoints();

  /// Serves /healthz and /readyz, and nothing else, on this address too. Throws like the constructor.
  void serve_probes_on(const ListenAddress& address);

  /// The loop calls this in each round. It shows that the loop is alive, and answers a scrape if one waits.
  void attend(bool ready, const std::function<std::string()>& render_metrics);

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace scoria::host
