#include <csignal>

#include "base/input_error.hpp"
#include "cli/commands.hpp"
#include "core/loader/containment/restart.hpp"
#include "core/loader/loaded_plugins.hpp"
#include "server/http/endpoints.hpp"
#include "server/webhook/webhook_server.hpp"

namespace scoria::host {
namespace {

/// Threads that start later inherit the block, so only sigwait() sees these signals.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

}  // namespace

void webhook(CommandLine& line) {
  std::optional<std::filesystem::path> config_file;
  std::optional<std::filesystem::path> certificate;
  std::optional<std::filesystem::path> key;
  std::string listen = "0.0.0.0:8443";
  line.config_option(config_file);
  line.option("listen", "HOST:PORT", "Where to serve /webhook and /healthz; port 0 picks one", listen);
  line.option("cert", "FILE", "The PEM certificate and its issuers; re-read when renewed", certificate);
  line.option("key", "FILE", "The certificate's PEM private key", key);
  if (!line.parse()) return;
  if (!certificate || !key)
    throw InputError("--cert and --key are required, since API servers insist on TLS");

  const ListenAddress address = ListenAddress::parse(listen);
  const Config config = load_config(config_file);
  Cluster cluster(config.settings);
  LoadedPlugins plugins(config, cluster);
  Admission admission(cluster, plugins.hooks(), config.settings);
  const sigset_t stop_signals = block_stop_signals();
  const WebhookServer server({address.host, address.port, *certificate, *key}, admission);
  int received = 0;
  sigwait(&stop_signals, &received);
  forbid_restarts();
}

}  // namespace scoria::host
