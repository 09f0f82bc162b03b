// Shows where the accelerators' time has gone, and the plugins' own metrics, in Prometheus's text format.
#pragma once

#include "core/hooks/hooks.hpp"
#include "core/model/usage.hpp"

namespace scoria::host {

/// Without `names_tenants`, the namespaces of a queue are added up.
std::string usage_metrics(const Usage& usage, bool names_tenants);

/// Asks every plugin. Each sample gets the prefix scoria_plugin_ and the label `plugin`.
std::vector<PluginMetric> collect_plugin_metrics(Hooks& hooks);
/// Without `names_tenants`, samples with a `namespace` or `pod` are left out.
std::string plugins_own_metrics(const std::vector<PluginMetric>& metrics, bool names_tenants);

}  // namespace scoria::host
