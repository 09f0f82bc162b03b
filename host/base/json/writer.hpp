// Writes JSON. The result is valid whatever the input: a byte that is not UTF-8 becomes U+FFFD.
#pragma once

#include <string>
#include <string_view>

#include "scoria/value.hpp"

namespace scoria::host {

/// In quotes.
void append_json_string(std::string& json, std::string_view words);
std::string json_string(std::string_view words);

void append_json(std::string& json, Value value);
std::string to_json(Value value);

/// For a terminal: control characters are spelled as escapes, and all else stays.
std::string printable(std::string_view words);

}  // namespace scoria::host
