// Turns the revocable zones of Volcano's plugin tdm into daily maintenance windows.
#pragma once

#include "server/compat/draft.hpp"

namespace scoria::host::migrate {

/// `facts` is the entry `zones` of the plugin in conf/import.yaml. A zone is under maintenance while it is
/// shut.
void import_revocable_zones(Value facts, SettingList& settings, Draft& draft);

}  // namespace scoria::host::migrate
