// Declares the options that say what `simulate` starts from.
#pragma once

#include "cli/command.hpp"
#include "tools/simulate/manifest_sources.hpp"

namespace scoria::host {

struct SimulationOptions {
  explicit SimulationOptions(CommandLine& line) {
    line.config_option(config);
    line.option("filename,f", "FILE", "Manifests: a file, a folder, or - for standard input", sources.files);
    line.option("kubeconfig", "FILE", "Start from this live cluster, and write nothing to it",
                sources.kubeconfig);
    line.nonempty_option("context", "NAME", "The same, by a context of that file or of kubectl's",
                         [this](const std::string& name) { sources.context = name; });
    line.option("lease", "NAMESPACE/NAME",
                "Whose stored state to start from, if the cluster has several schedulers", sources.lease);
    line.flag("webhook", "Change or deny pods without a node as `scoria webhook` would", webhook);
  }

  std::optional<std::filesystem::path> config;
  ManifestSources sources;
  bool webhook = false;
};

}  // namespace scoria::host
