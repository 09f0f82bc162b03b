// Imports volcano-scheduler.conf and vc-scheduler's flags.
#pragma once

#include "server/compat/draft.hpp"
#include "server/compat/import_sources.hpp"

namespace scoria::host::migrate {

struct ConfigMapName {
  std::string namespace_name;
  std::string name;
};

/// Returns the ConfigMap from which Volcano reads device-config.yaml, if it turns on any device backend.
/// Throws InputError.
std::optional<ConfigMapName> import_volcano_conf(Value conf, const Place& place, Draft& draft);

void import_volcano_program(Program& program, Draft& draft);

}  // namespace scoria::host::migrate
