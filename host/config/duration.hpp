#pragma once

#include "model/change.hpp"

namespace scoria::host {

/// Reads "0", or numbers with the units h, m, s and ms, such as "1h30m" or "1.5s". Nothing for any other
/// text, or for more than a year.
std::optional<Millis> parse_duration(std::string_view spelling);

}  // namespace scoria::host
