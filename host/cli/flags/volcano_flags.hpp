// Lets `scoria run` take vc-scheduler's flags in Volcano's own Deployment. conf/import.yaml lists them.
#pragma once

#include "cli/command.hpp"
#include "server/run_options.hpp"

namespace scoria::host {

/// Does nothing unless the command line has a flag that only vc-scheduler has.
class VolcanoFlags {
 public:
  static bool are_among(const std::vector<std::string>& words);

  /// Takes them off the line, and puts the options of `run` that mean the same in their place, with Volcano's
  /// defaults. Throws InputError.
  explicit VolcanoFlags(CommandLine& line);
  ~VolcanoFlags();

  /// Adds what `run` has no option for. The options then refer to this object. Throws InputError.
  void apply(RunOptions& options);

 private:
  class Given;
  std::unique_ptr<Given> given_;
};

}  // namespace scoria::host
