// Makes the pods that need a plugin wait while it is taken out, where its own hooks cannot tell which they
// are.
#pragma once

#include "core/hooks/hooks.hpp"
#include "core/loader/containment/quarantine.hpp"
#include "core/loader/description.hpp"

namespace scoria::host {

/// `description` is null if the file cannot be opened. The quarantine must outlive the hooks.
void add_stand_ins(const Quarantine& quarantine, const PluginDescription* description, bool is_device,
                   const Cluster& cluster, Hooks& hooks);

}  // namespace scoria::host
