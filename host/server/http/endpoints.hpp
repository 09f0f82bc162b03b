// Serves /healthz, /readyz, /metrics and the view on threads of its own, which never touch the cluster.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "server/http/metrics.hpp"
#include "server/timing.hpp"

namespace scoria::host {

struct ListenAddress {
  std::string host;
  int port = 0;  ///< Port 0 picks any free one.

  /// HOST:PORT, [IPv6]:PORT, or :PORT for all IPv4 addresses. Throws InputError.
  static ListenAddress parse(std::string_view text);
};

/// Who may see the view.
enum class ViewAccess : uint8_t { Loopback, Anyone, Nobody };

struct EndpointOptions {
  ViewAccess view = ViewAccess::Loopback;
  MetricChoice metrics = MetricChoice::parse(MetricChoice::usual);  ///< What anyone may scrape.
  /// A scraper that presents the bearer token in this file also gets the series that name pods.
  std::optional<std::filesystem::path> token_file;
};

class Endpoints {
 public:
  /// `wake_loop` is called on those threads. Throws std::runtime_error if it cannot listen, and
  /// kube::ConfigError if the token cannot be read.
  Endpoints(const ListenAddress& address, EndpointOptions disclosure, std::function<void()> wake_loop);
  ~Endpoints();

  /// Serves /healthz and /readyz, and nothing else, on this address too. Throws like the constructor.
  void serve_probes_on(const ListenAddress& address);

  /// The loop calls this in each round. It shows that the loop is alive, and takes any reading that is due.
  void attend(Moment now, bool ready, const std::function<MetricsSnapshot(ClusterSnapshot::Depth)>& read);

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace scoria::host
