#include "server/http/quarantine_metrics.hpp"

#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "core/loader/containment/quarantine.hpp"

namespace scoria::host {

std::string quarantine_metrics(const LoadedPlugins& plugins) {
  prometheus::Registry registry;
  const auto family = [&](const char* name, const char* help) -> auto& {
    return prometheus::BuildGauge().Name(name).Help(help).Register(registry);
  };
  auto& incidents = family("scoria_plugin_incidents", "Crashes and hangs of this version of a plugin.");
  auto& taken_out = family("scoria_plugin_taken_out", "1 while a plugin is not used.");
  auto& quarantined = family("scoria_plugin_quarantined", "What is kept from a plugin, by kind.");
  for (const LoadedPlugins::Source& source : plugins.sources()) {
    const Quarantine& quarantine = *source.quarantine;
    incidents.Add({{"plugin", quarantine.plugin()}}).Set(static_cast<double>(quarantine.incidents()));
    taken_out.Add({{"plugin", quarantine.plugin()}}).Set(quarantine.taken_out() ? 1 : 0);
    for (size_t kind = 0; kind < subject_kind_names.size(); ++kind) {
      const size_t count = quarantine.count(static_cast<SubjectKind>(kind));
      if (count == 0) continue;
      quarantined.Add({{"plugin", quarantine.plugin()}, {"kind", std::string(subject_kind_names[kind])}})
          .Set(static_cast<double>(count));
    }
  }
  return prometheus::TextSerializer().Serialize(registry.Collect());
}

}  // namespace scoria::host
