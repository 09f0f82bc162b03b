// Sets up the cluster, and counts the cases, for the checks of a device backend.
#pragma once

#include "tools/verify/hook_probe.hpp"

namespace scoria::host::verify {

/// Makes a cluster with nodes and samples, but no made pods. Skips the check unless the plugin is a backend,
/// and fails it if the backend observes objects and finds no card.
std::unique_ptr<VerifyCluster> device_fixture(const PluginUnderTest& tested, const Document& arguments);

/// Returns the nodes that have a healthy card of the chip.
std::vector<const Node*> nodes_with_cards(const VerifyCluster& fixture, ChipIndex chip);

/// Returns the pod as the API server has it once it is bound with these grants. Fails if `encode` refuses.
Document bound_with(VerifyCluster& fixture, const Pod& pod, const HookProbe& probe, ChipIndex chip,
                    const Node& node, const Proposal& grants);

/// Counts which chips a check has exercised.
class Coverage {
 public:
  /// `lack` tells what a chip that has cards was short of, and how to supply it.
  Coverage(VerifyCluster& fixture, std::string_view lack);

  void count(ChipIndex chip) { ++chips_[chip].cases; }

  /// Names the chips that were exercised, and why the others were not. Skips the check if none was.
  std::string summary(std::string_view cases) const;

 private:
  struct Entry {
    std::string name;
    std::string lack;
    size_t cases = 0;
  };

  std::vector<Entry> chips_;
};

}  // namespace scoria::host::verify
