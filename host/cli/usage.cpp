#include <spdlog/spdlog.h>

#include "base/input_error.hpp"
#include "cli/commands.hpp"
#include "cli/flags/duration_flag.hpp"
#include "k8s/auth/kubeconfig.hpp"
#include "k8s/client/connection_check.hpp"
#include "server/timing.hpp"
#include "tools/simulate/stored_objects.hpp"
#include "tools/usage/usage_report.hpp"

namespace scoria::host {
namespace {

struct UsageOptions {
  explicit UsageOptions(CommandLine& line) {
    line.option("since", "DURATION",
                "Only the days, in UTC, that reach into this last stretch, such as 7d or 36h", since);
    line.choice("output,o", {"table", "json", "csv"}, "The form of the result", format);
    line.option("filename,f", "FILE", "A snapshot, or - for standard input, in place of a live cluster",
                files);
    line.option("kubeconfig", "FILE", "The cluster; else KUBECONFIG, ~/.kube/config, or the pod's account",
                kubeconfig);
    line.option("context", "NAME", "The kubeconfig's context, in place of its current one", context);
    line.option("lease", "NAMESPACE/NAME", "The scheduler, by its Lease, if there are several", lease);
  }

  std::optional<Millis> stretch() const {
    if (since.empty()) return std::nullopt;
    return long_duration_of_flag("usage: --since", since);
  }

  std::string since;
  std::string format;
  std::vector<std::string> files;
  std::optional<std::filesystem::path> kubeconfig;
  std::string context;
  std::string lease;
};

std::vector<Manifest> read_usage_input(const UsageOptions& options) {
  if (!options.files.empty() && (options.kubeconfig || !options.context.empty()))
    throw InputError("usage: -f excludes --kubeconfig and --context");
  // An empty path would let the environment choose the cluster.
  if (options.kubeconfig && options.kubeconfig->empty()) throw InputError("--kubeconfig needs a file");
  std::vector<Manifest> manifests;
  for (const std::string& file : options.files) read_manifests(file, manifests);
  if (!options.files.empty()) return manifests;

  kube::Client client(kube::load_settings_as_kubectl(
      kube::Sources::from_environment(options.kubeconfig.value_or("")), options.context));
  kube::make_first_contact(client);
  const Status status = fetch_stored_objects(client, {options.lease, /*with_months=*/true}, manifests);
  if (!status.message.empty()) throw std::runtime_error(status.message);
  return manifests;
}

}  // namespace

void usage(CommandLine& line) {
  UsageOptions options(line);
  if (!line.parse()) return;
  const std::optional<Millis> stretch = options.stretch();
  const std::vector<Manifest> manifests = read_usage_input(options);
  std::vector<Value> objects;
  if (const Status status = select_stored_objects(manifests, options.lease, objects); !status.ok())
    throw InputError(status.message);
  if (objects.empty()) {
    spdlog::warn("the {} has no stored usage{}; a scheduler first saves some when a pod holds an accelerator",
                 options.files.empty() ? "cluster" : "input",
                 options.lease.empty() ? "" : " of " + options.lease);
  }

  std::vector<std::string> problems;
  UsageReport report{read_daily_usage(objects, problems)};
  for (const Value object : objects) report.saved = std::max(report.saved, time_of_save(object));
  // A snapshot gives the same answer on any later day.
  const Millis now = options.files.empty() ? wall_now() : report.saved.value_or(wall_now());
  if (stretch) report.days.erase(report.days.begin(), report.days.lower_bound(date_of(now - *stretch)));
  if (options.format == "table") {
    print(usage_table(report));
  } else {
    print((options.format == "json" ? usage_json : usage_csv)(report));
  }

  // Nobody should send a bill from sums that are known to be short.
  for (const std::string& problem : problems) spdlog::warn("{}", problem);
  if (!problems.empty()) throw std::runtime_error("the sums lack what could not be read");
}

}  // namespace scoria::host
