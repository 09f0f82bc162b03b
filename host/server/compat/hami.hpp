// Imports HAMi's scheduler: the flags of its two containers, and the profile of its kube-scheduler.
#pragma once

#include "server/compat/device_file.hpp"

namespace scoria::host::migrate {

/// Loads the backends that the files configure, or without files all that HAMi has. Throws InputError.
void import_hami(ImportSources& sources, const std::vector<const DeviceFile*>& files, Draft& draft);

/// Adds the actions and plugins that do the work of its kube-scheduler.
void add_hami_policy(Draft& draft);

/// Adds HAMi's limits to Volcano's actions and plugins, and reports what else HAMi's pods lose.
void join_hami_policy(Draft& draft);

}  // namespace scoria::host::migrate
