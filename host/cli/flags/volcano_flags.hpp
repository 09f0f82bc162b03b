// Lets `scoria run` take vc-scheduler's flags in Volcano's own Deployment. conf/import.yaml lists them.
#pragma once

#include <functional>

#include "cli/command.hpp"
#include "server/run_options.hpp"

namespace scoria::host {

/// Returns whether the words include a flag that only vc-scheduler has.
bool has_volcano_flags(const std::vector<std::string>& words);

/// Replaces such flags with the options of `run` that mean the same, with Volcano's defaults. The result adds
/// what `run` has no option for, and must outlive the options. It is null without such flags.
std::function<void(RunOptions&)> take_volcano_flags(CommandLine& line);

}  // namespace scoria::host
