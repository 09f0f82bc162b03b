// Kubernetes quantities as text. This is the only place where units are converted.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "scoria/amounts.hpp"

namespace scoria::host {

enum class Unit { Millicores, Bytes, Count };

/// Rounds away from zero to a whole unit, and stops at the end of the range, as Kubernetes does.
std::optional<Quantity> parse_quantity(Unit unit, std::string_view spelling);

/// Exact, in the spelling that people use: "500m", "4Gi", "8192".
std::string format_quantity(Unit unit, Quantity quantity);

}  // namespace scoria::host
