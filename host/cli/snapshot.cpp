#include "tools/simulate/snapshot.hpp"

#include <spdlog/spdlog.h>

#include "base/input_error.hpp"
#include "cli/commands.hpp"
#include "core/loader/loaded_plugins.hpp"
#include "server/polling/polled_data.hpp"
#include "tools/simulate/manifest_sources.hpp"

namespace scoria::host {

void snapshot(CommandLine& line) {
  std::optional<std::filesystem::path> config_file;
  ManifestSources sources;
  std::vector<std::string> kept_annotations;
  line.config_option(config_file);
  line.option("kubeconfig", "FILE", "The cluster; else KUBECONFIG, the pod's account, or ~/.kube/config",
              sources.kubeconfig);
  line.option("context", "NAME", "The kubeconfig's context, in place of its current one", sources.context);
  line.option("keep-annotation", "PREFIX", "Also keep the annotations whose keys start with this",
              kept_annotations);
  line.option("lease", "NAMESPACE/NAME", "Whose stored state to keep, if the cluster has several schedulers",
              sources.lease);
  if (!line.parse()) return;
  // An unset shell variable must not quietly keep them all.
  if (std::ranges::any_of(kept_annotations, &std::string::empty))
    throw InputError("snapshot: --keep-annotation must not be empty");

  const Config config = load_config(config_file);
  Cluster cluster(config.settings);
  LoadedPlugins plugins(config, cluster);
  const ObjectReader reader(cluster.resources, plugins.hooks().kinds);
  const Redaction redaction(std::move(kept_annotations), cluster.chips, cluster.resources,
                            plugins.hooks().kinds);
  std::vector<Manifest> manifests = list_cluster(sources, reader.kinds(), /*with_months=*/true);
  std::ranges::move(poll_sources(plugins.hooks().sources), std::back_inserter(manifests));
  const std::string json = write_snapshot(manifests, redaction);
  // The plugins run before anything is printed, since a crash in one starts the command again.
  std::optional<std::string> differing_pod;
  try {
    differing_pod = pod_that_differs(config, manifests, json);
  } catch (const std::exception&) {
    print(json);
    throw;
  }
  print(json);

  for (const ReadKind& kind : reader.kinds()) {
    if (redaction.knows(kind.api.api_version, kind.api.kind)) continue;
    spdlog::warn("only a plugin knows which fields of {} it needs; look those objects over for secrets",
                 kind.api.plural);
  }
  if (differing_pod) {
    spdlog::warn(
        "pod {} fares differently in the snapshot, so a plugin reads something that was left out; "
        "if that is an annotation, give --keep-annotation",
        *differing_pod);
  }
}

}  // namespace scoria::host
