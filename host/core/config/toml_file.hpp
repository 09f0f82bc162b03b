// Reads a file into a TOML table, within limits of size and depth. Both functions throw InputError.
#pragma once

#include <filesystem>

#include <toml++/toml.h>

namespace scoria::host {

/// `lead` starts an error's message.
std::string read_toml_text(const std::filesystem::path& file, std::string_view lead = "");

/// Errors, and the places of the values, speak of `name`.
toml::table parse_toml(std::string_view toml_text, const std::string& name);

}  // namespace scoria::host
