// Times and durations as the whole host counts them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace scoria::host {

/// A duration, or a time since the Unix epoch.
using Millis = int64_t;

/// Reads an RFC 3339 time, with any fraction and offset.
std::optional<Millis> parse_time(std::string_view spelling);

/// Writes an RFC 3339 time in UTC and whole seconds, as the API server does.
std::string format_time(Millis time);

}  // namespace scoria::host
