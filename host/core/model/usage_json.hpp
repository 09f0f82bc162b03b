// Writes and reads usage as it is stored.
#pragma once

#include <optional>

#include "core/model/usage.hpp"
#include "scoria/value.hpp"

namespace scoria::host {

/// It stands for the names of accounts that have been merged. No namespace or queue can have this name.
inline constexpr std::string_view merged_name = "(other)";

/// Beyond `most_bytes`, the smallest accounts lose their namespace, and if need be their queue and model too.
/// The totals stay exact.
std::string to_json(Usage usage, size_t most_bytes);
/// Returns nothing if the value is damaged.
std::optional<Usage> usage_from(Value json);

}  // namespace scoria::host
