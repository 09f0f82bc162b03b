#include <csignal>

#include "cli/commands.hpp"
#include "live/scheduler.hpp"
#include "loader/loaded_plugins.hpp"

namespace scoria::host {
namespace {

/// Turns the first SIGTERM or SIGINT into a request to stop. A second of the same kind ends the process.
class StopSignals {
 public:
  explicit StopSignals(const kube::Client& client) {
    stop = false;
    sleeper = &client;
    handle_with(on_signal);
  }
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals() { handle_with(SIG_DFL); }

  static inline std::atomic<bool> stop;

 private:
  static void handle_with(void (*handler)(int)) {
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    for (const int number : {SIGTERM, SIGINT}) sigaction(number, &action, nullptr);
  }

  static void on_signal(int /*number*/) {
    stop = true;
    sleeper.load()->wake();
  }

  static inline std::atomic<const kube::Client*> sleeper;
};

FaultCounts fault_counts_of(const LoadedPlugins& plugins) {
  FaultCounts counts;
  for (const auto& [plugin, faults] : plugins.fault_counts()) counts[plugin] += faults;
  return counts;
}

}  // namespace

void run(CommandLine& line) {
  std::optional<std::filesystem::path> config_file;
  std::optional<std::filesystem::path> kubeconfig;
  std::string listen = "0.0.0.0:8080";
  line.config_option(config_file);
  line.option("kubeconfig", "FILE", "The cluster; else KUBECONFIG, the pod's account, or ~/.kube/config",
              kubeconfig);
  line.option("listen", "HOST:PORT", "Where to serve /healthz, /readyz and /metrics; port 0 picks one",
              listen);
  if (!line.parse()) return;

  const ListenAddress address = ListenAddress::parse(listen);
  const Config config = load_config(config_file);
  Cluster cluster(config.settings);
  LoadedPlugins plugins(config, cluster);
  kube::Client client(kube::load_settings(kube::Sources::from_environment(kubeconfig.value_or(""))));
  const StopSignals signals(client);
  run_scheduler({.client = client,
                 .cluster = cluster,
                 .hooks = plugins.hooks(),
                 .settings = config.settings,
                 .fault_counts = [&plugins] { return fault_counts_of(plugins); },
                 .listen = address},
                StopSignals::stop);
}

}  // namespace scoria::host
