// Tells the versions of a plugin's file apart, and gives each a name of its own for the dynamic linker.
#pragma once

#include <filesystem>
#include <string>

namespace scoria::host {

/// Returns a text that changes when the file is written or replaced. It is empty if there is no file.
std::string file_version(const std::filesystem::path& file);

/// Throws LoadError unless the file is a whole shared object.
void check_header(const std::filesystem::path& file);

/// Returns the name of a copy that nobody else can write to, for a process that outlasts changes to the file.
/// Throws LoadError, also if the file no longer has this version.
std::filesystem::path private_copy(const std::filesystem::path& file, const std::string& version);

}  // namespace scoria::host
