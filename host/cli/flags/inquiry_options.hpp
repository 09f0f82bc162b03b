// Declares the options that `explain`, `queues`, `jobs` and `nodes` share.
#pragma once

#include "cli/command.hpp"
#include "tools/inquiry/overview.hpp"

namespace scoria::host {

struct InquiryOptions {
  explicit InquiryOptions(CommandLine& line) {
    line.choice("output,o", {"table", "json"}, "The form of the result", format);
    line.option("kubeconfig", "FILE", "The cluster; else KUBECONFIG, ~/.kube/config, or the pod's account",
                survey.sources.kubeconfig);
    line.option("context", "NAME", "The kubeconfig's context, in place of its current one",
                survey.sources.context);
    line.option("lease", "NAMESPACE/NAME", "The scheduler, by its Lease, if there are several",
                survey.sources.lease);
    line.option("filename,f", "FILE",
                "Manifests to simulate, alone or laid over the cluster of --kubeconfig or --context",
                survey.sources.files);
    line.flag("demo", "Simulate the built-in example", survey.demo);
    line.option("config", "FILE", "The TOML configuration (default: the scheduler's, or the built-in one)",
                survey.config);
    line.option("plugin-dir", "DIR", "A folder with more plugins", survey.plugin_dirs);
    line.flag("webhook", "Change or deny pods without a node as `scoria webhook` would", survey.webhook);
  }

  void show(Overview overview, const Basis& basis) const {
    print(format == "json" ? indented(overview.json.object("basis", basis.json()).json())
                           : concat(overview.table, "\n", basis.in_words()));
  }

  SurveyOptions survey;
  std::string format;
};

}  // namespace scoria::host
