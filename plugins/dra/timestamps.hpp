// Times as the API server spells them, such as 2026-06-01T10:00:00Z.
#pragma once

#include "scoria/text.hpp"

namespace scoria::dra {

/// Both work in Unix milliseconds, of which the spelling keeps whole seconds.
std::string timestamp_text(int64_t time);
std::optional<int64_t> parse_timestamp(std::string_view spelling);

}  // namespace scoria::dra
