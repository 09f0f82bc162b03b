// Counts the physical accelerators for a scrape, by model and state.
#pragma once

#include <string>

#include "core/model/cluster.hpp"

namespace scoria::host {

/// Returns Prometheus's text format.
std::string accelerator_metrics(const Cluster& cluster);

}  // namespace scoria::host
