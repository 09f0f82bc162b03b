// Shows what plugins' crashes and hangs have led to.
#pragma once

#include "core/loader/loaded_plugins.hpp"

namespace scoria::host {

/// Returns the metrics in Prometheus's text format.
std::string quarantine_metrics(const LoadedPlugins& plugins);

}  // namespace scoria::host
