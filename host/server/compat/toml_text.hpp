#pragma once

#include "server/compat/draft.hpp"

namespace scoria::host::migrate {

/// With the findings, and where each argument came from, as comments. Arguments at their defaults are left
/// out.
std::string to_toml(const Draft& draft);

}  // namespace scoria::host::migrate
