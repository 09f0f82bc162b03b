#include "base/input_error.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/flags/endpoint_flags.hpp"
#include "cli/flags/volcano_flags.hpp"
#include "scoria/duration.hpp"
#include "server/scheduler.hpp"

namespace scoria::host {
namespace {

/// These flags are spelt as in vc-scheduler and kube-scheduler.
struct ElectionFlags {
  void declare(CommandLine& line) {
    line.flag("leader-elect", "Schedule only while holding a Lease, so that replicas can stand by", elect);
    line.option("leader-elect-resource-name", "NAME",
                "The Lease, which also names the stored state (default: scoria)", settings.lease_name);
    line.option("leader-elect-resource-namespace", "NAME",
                "Its namespace (default: the pod's, or the kubeconfig's)", settings.lease_namespace);
    line.option("leader-elect-lease-duration", "DURATION",
                "How long a standby waits after the last renewal (default: 15s)", lease_duration);
    line.option("leader-elect-renew-deadline", "DURATION",
                "How long the leader writes after its last renewal (default: 10s)", renew_deadline);
    line.option("leader-elect-retry-period", "DURATION",
                "How often the Lease is renewed or looked at (default: 2s)", retry_period);
  }

  /// Throws InputError.
  std::optional<ElectionSettings> read() const {
    ElectionSettings result = settings;
    read_duration("lease-duration", lease_duration, result.lease_duration);
    read_duration("renew-deadline", renew_deadline, result.renew_deadline);
    read_duration("retry-period", retry_period, result.retry_period);
    check_name("resource-name", result.lease_name);
    if (!result.lease_namespace.empty()) check_name("resource-namespace", result.lease_namespace);
    if (!elect) return std::nullopt;
    if (result.lease_duration <= result.renew_deadline) {
      throw InputError("--leader-elect-lease-duration must be longer than --leader-elect-renew-deadline");
    }
    if (result.renew_deadline <= result.retry_period) {
      throw InputError("--leader-elect-renew-deadline must be longer than --leader-elect-retry-period");
    }
    return result;
  }

  static void read_duration(std::string_view flag, const std::string& text,
                            std::chrono::milliseconds& target) {
    if (text.empty()) return;
    target = std::chrono::milliseconds(parse_duration(text).value_or(0));
    if (target.count() > 0) return;
    throw InputError(
        concat("--leader-elect-", flag, ": \"", text, "\" is not a duration above zero, such as 15s"));
  }

  static void check_name(std::string_view flag, const std::string& name) {
    if (is_object_name(name)) return;
    throw InputError(concat("--leader-elect-", flag, ": \"", name, "\" is not the name of an object"));
  }

  bool elect = false;
  ElectionSettings settings;
  std::string lease_duration;
  std::string renew_deadline;
  std::string retry_period;
};

}  // namespace

void run(CommandLine& line) {
  std::optional<std::filesystem::path> config_file;
  std::optional<std::filesystem::path> kubeconfig;
  std::string listen = "0.0.0.0:8080";
  ElectionFlags election;
  line.config_option(config_file);
  line.option("kubeconfig", "FILE", "The cluster; else KUBECONFIG, the pod's account, or ~/.kube/config",
              kubeconfig);
  line.option("listen", "HOST:PORT",
              "Where to serve /healthz, /readyz, /metrics and the view; port 0 picks one", listen);
  election.declare(line);
  const auto apply_volcano_flags = take_volcano_flags(line);
  EndpointFlags endpoints(line);
  if (!line.parse()) return;

  RunOptions options{
      .config = {.load = [&] { return load_config(config_file); }},
      .connection =
          [&] { return kube::load_settings(kube::Sources::from_environment(kubeconfig.value_or(""))); },
      .listen = ListenAddress::parse(listen),
      .disclosure = endpoints.read(),
      .election = election.read(),
      .state = {election.settings.lease_namespace, election.settings.lease_name}};
  if (config_file) options.config.files.push_back(*config_file);
  if (apply_volcano_flags) apply_volcano_flags(options);
  run_scheduler(options);
}

}  // namespace scoria::host
