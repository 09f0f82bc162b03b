// Fills in a plugin's arguments from the settings that their `imported_from` names.
//
// That is one key, or several with `|` between them. A key may start with `hami:` or `volcano:`, for the two
// dialects of device-config.yaml. A table of weights by resource, imported from `P.resources`, also takes the
// settings `P.cpu`, `P.memory` and `P.resources.<name>`.
#pragma once

#include "server/compat/draft.hpp"

namespace scoria::host::migrate {

/// Returns the keys that the plugin's arguments come from, in this dialect or in any.
std::vector<std::string_view> keys_of(const InstalledPlugin& plugin, std::string_view dialect);

void take_arguments(DraftEntry& entry, SettingList& settings, ImportNotes& notes,
                    std::string_view dialect = "");

/// Does nothing without a setting.
void take_weight(DraftEntry& entry, const Setting* setting, ImportNotes& notes);

}  // namespace scoria::host::migrate
