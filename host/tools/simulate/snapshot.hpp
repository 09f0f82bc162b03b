// Writes a cluster's objects as one file that `simulate` reads.
#pragma once

#include "core/config/config.hpp"
#include "k8s/objects/manifests.hpp"
#include "tools/simulate/redaction.hpp"

namespace scoria::host {

/// A JSON List, with one object a line.
std::string write_snapshot(std::span<const Manifest> manifests, const Redaction& redaction);

/// A snapshot's objects are an API server's, not an author's: one that cannot be read is no error in the
/// file.
void treat_snapshots_as_live(std::span<Manifest> manifests);

/// Simulates both, and names a pod that fares differently in the snapshot. Nothing if there is none.
std::optional<std::string> pod_that_differs(const Config& config, std::span<const Manifest> manifests,
                                            std::string snapshot);

}  // namespace scoria::host
